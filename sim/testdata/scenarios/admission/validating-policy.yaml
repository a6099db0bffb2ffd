apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A policy reads its parameters afresh, and can judge the scale subresource.
steps:
- apply: |
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: few}
    spec:
      paramKind: {apiVersion: v1, kind: ConfigMap}
      matchConstraints:
        resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments, deployments/scale]}]
      variables: [{name: most, expression: int(params.data.most)}]
      validations:
      - expression: object.spec.replicas <= variables.most
        messageExpression: "'at most ' + string(variables.most) + ' in ' + namespaceObject.metadata.name"
    ---
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: few}
    spec: {policyName: few, validationActions: [Deny], paramRef: {name: limits, parameterNotFoundAction: Deny}}
- apply: &web |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      replicas: 3
      selector: {matchLabels: {app: web}}
      template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web}]}}
  fails: '...no params found for policy binding with `Deny` parameterNotFoundAction'
- apply: |
    {apiVersion: v1, kind: ConfigMap, metadata: {name: limits}, data: {most: "2"}}
- apply: *web
  fails: "...ValidatingAdmissionPolicy 'few' with binding 'few' denied request: at most 2 in default"
- patch: {resource: configmap/limits, namespace: default, merge: {data: {most: "3"}}}
- apply: *web
- scale: {resource: deployment/web, namespace: default, replicas: 4}
  fails: '...at most 3 in default'
- delete: {resource: validatingadmissionpolicybinding/few}
- scale: {resource: deployment/web, namespace: default, replicas: 4}
