apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: force, here as a label on the live object, replaces it only if the refusal is Invalid or speaks of immutability.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      app/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, immutable: true, data: {colour: blue}}
- include: include/shop-repository.yaml
- apply: |
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: app
      targetNamespace: default
      prune: true
- advance: 2s
- patch: {resource: configmap/settings, manager: operator, merge: {metadata: {labels: {kustomize.toolkit.fluxcd.io/force: Enabled}}}}
# A value of the wrong type is refused, but not as Invalid.
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      app/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, immutable: true, data: {colour: 7}}
- advance: 2s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions: {contains: [{type: Ready, status: "False", reason: ReconciliationFailed}]}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: blue}}
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      app/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, immutable: true, data: {colour: red}}
- advance: 2s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, labels: {kustomize.toolkit.fluxcd.io/force: null}}, data: {colour: red}}
# An admission policy that forbids a change can speak of immutability too.
- apply: |
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: team}
    spec:
      matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [configmaps]}]}
      validations: [{expression: "!has(object.metadata.labels.team)", reason: Forbidden, message: the team is immutable}]
    ---
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: team}
    spec: {policyName: team, validationActions: [Deny]}
- advance: 2s
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      app/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, labels: {team: a, kustomize.toolkit.fluxcd.io/force: enabled}}, immutable: true, data: {colour: red}}
- advance: 2s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, labels: {team: a}}}
