apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A MutatingPolicy with mutateExisting changes the objects that were there before it, and those that come later.
with: [kyverno]
steps:
- apply: |
    {apiVersion: v1, kind: ConfigMap, metadata: {name: old}}
    ---
    {apiVersion: v1, kind: ConfigMap, metadata: {name: other}}
- apply: |
    apiVersion: policies.kyverno.io/v1
    kind: MutatingPolicy
    metadata: {name: team}
    spec:
      evaluation: {mutateExisting: {enabled: true}}
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps], resourceNames: [old, new]}]
      mutations:
      - patchType: ApplyConfiguration
        applyConfiguration: {expression: "Object{metadata: Object.metadata{labels: {'team': 'shop'}}}"}
- advance: 1s
- apply: '{apiVersion: v1, kind: ConfigMap, metadata: {name: new}}'
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: old, labels: {team: shop}}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: new, labels: {team: shop}}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: other, labels: null}}
  - apiVersion: policies.kyverno.io/v1
    kind: MutatingPolicy
    metadata: {name: team}
    status: {conditionStatus: {ready: true, conditions: [{type: WebhookConfigured, status: "True"}, {type: RBACPermissionsGranted, status: "True"}]}}
