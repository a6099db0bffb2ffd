apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: An installation's ConfigMap decides what is exempt, and its flags decide whether exceptions count.
with: [kyverno]
steps:
- apply: |
    apiVersion: policies.kyverno.io/v1
    kind: ValidatingPolicy
    metadata: {name: no-debug}
    spec:
      matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps]}]}
      validations: [{expression: "!has(object.data.debug)", message: debug is not allowed}]
- apply: &debug "{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {debug: '1'}}"
  fails: &denied '...admission webhook "vpol.validate.kyverno.svc-fail" denied the request: Policy no-debug failed: debug is not allowed'
- apply: "{apiVersion: v1, kind: ConfigMap, metadata: {name: web, namespace: kube-public}, data: {debug: '1'}}"
- apply: |
    apiVersion: policies.kyverno.io/v1
    kind: PolicyException
    metadata: {name: web}
    spec:
      policyRefs: [{kind: ValidatingPolicy, name: no-debug}]
      matchConditions: [{name: web, expression: "object.metadata.name == 'web'"}]
- apply: *debug
- delete: {resource: configmap/web}
- patch:
    resource: deployment/kyverno-admission-controller
    namespace: kyverno
    strategic: {spec: {template: {spec: {containers: [{name: kyverno, args: [--enablePolicyException=false]}]}}}}
- apply: *debug
  fails: *denied
- apply: "{apiVersion: v1, kind: ConfigMap, metadata: {name: kyverno, namespace: kyverno}, data: {resourceFilters: '[ConfigMap,default,w*]'}}"
- apply: *debug
- apply: "{apiVersion: v1, kind: ConfigMap, metadata: {name: other, namespace: kube-public}, data: {debug: '1'}}"
  fails: *denied
- advance: 1s
- expect:
  - {apiVersion: policies.kyverno.io/v1, kind: ValidatingPolicy, metadata: {name: no-debug}, status: {conditionStatus: {ready: true}}}
