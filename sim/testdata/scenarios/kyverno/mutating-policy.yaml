apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A MutatingPolicy with mutateExisting changes the objects that were there before it, and those that come later, but not what Kyverno generates.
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
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps], resourceNames: [old, new, generated]}]
      mutations:
      - patchType: ApplyConfiguration
        applyConfiguration: {expression: "Object{metadata: Object.metadata{labels: {'team': 'shop'}}}"}
- advance: 1s
- apply: |
    apiVersion: kyverno.io/v1
    kind: ClusterPolicy
    metadata: {name: companion}
    spec:
      rules:
      - name: companion
        match: {any: [{resources: {kinds: [ConfigMap], names: [new]}}]}
        generate: {apiVersion: v1, kind: ConfigMap, namespace: default, name: generated, data: {data: {from: new}}}
    ---
    {apiVersion: v1, kind: ConfigMap, metadata: {name: new}}
- advance: 1s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: generated, labels: {team: null}}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: old, labels: {team: shop}}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: new, labels: {team: shop}}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: other, labels: null}}
  - apiVersion: policies.kyverno.io/v1
    kind: MutatingPolicy
    metadata: {name: team}
    status: {conditionStatus: {ready: true, conditions: [{type: WebhookConfigured, status: "True"}, {type: RBACPermissionsGranted, status: "True"}]}}
