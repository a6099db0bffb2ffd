apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: CEL wins over Rego. The webhook refuses at once, and after 30 s the generated admission policy refuses first.
with: [gatekeeper]
steps:
- apply: |
    apiVersion: templates.gatekeeper.sh/v1
    kind: ConstraintTemplate
    metadata: {name: maxkeys}
    spec:
      crd: {spec: {names: {kind: MaxKeys}, validation: {openAPIV3Schema: {type: object, properties: {max: {type: integer}}}}}}
      targets:
      - target: admission.k8s.gatekeeper.sh
        code:
        - engine: Rego
          source: {rego: "package x\nviolation[{\"msg\": \"from Rego\"}] { true }"}
        - engine: K8sNativeValidation
          source:
            variables: [{name: keys, expression: "size(variables.anyObject.?data.orValue({}))"}]
            validations:
            - expression: variables.keys <= variables.params.max
              messageExpression: "string(variables.keys) + ' keys are too many in ' + namespaceObject.metadata.name"
- advance: 1s
- apply: |
    apiVersion: constraints.gatekeeper.sh/v1beta1
    kind: MaxKeys
    metadata: {name: one}
    spec: {match: {kinds: [{kinds: [ConfigMap]}], namespaces: [default]}, parameters: {max: 1}}
- apply: &big |
    {apiVersion: v1, kind: ConfigMap, metadata: {name: big}, data: {a: a, b: b}}
  fails: '...admission webhook "validation.gatekeeper.sh" denied the request: [one] 2 keys are too many in default'
- advance: 30s
- expect:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: gatekeeper-maxkeys-one}
    spec: {policyName: gatekeeper-maxkeys, validationActions: [Deny]}
  - {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: gatekeeper-maxkeys}}
- apply: *big
  fails: "...ValidatingAdmissionPolicy 'gatekeeper-maxkeys' with binding 'gatekeeper-maxkeys-one' denied request: 2 keys are too many in default"
- apply: |
    {apiVersion: v1, kind: ConfigMap, metadata: {name: small}, data: {a: a}}
    ---
    {apiVersion: v1, kind: ConfigMap, metadata: {name: big, namespace: kube-system}, data: {a: a, b: b}}
- delete: {resource: maxkeys/one}
- apply: *big
- advance: 1s
- absent:
  - {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: gatekeeper-maxkeys-one}}
