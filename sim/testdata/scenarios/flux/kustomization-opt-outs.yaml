apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: An opt-out is a label or an annotation, in any case. A skipped object is in the inventory, but is neither awaited nor pruned.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      app/.keep: ""
      app/disabled.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: disabled, labels: {kustomize.toolkit.fluxcd.io/reconcile: Disabled}}}
      app/live.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: ignored}, data: {colour: blue}}
      app/once.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: once}, data: {colour: blue}}
      app/paused.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: paused}}
      app/kept.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: kept, annotations: {kustomize.toolkit.fluxcd.io/prune: DISABLED}}}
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
      wait: true
- advance: 2s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions: {contains: [{type: Ready, status: "True"}]}
      inventory: {entries: {contains: [{id: default_disabled__ConfigMap}]}}
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: disabled}}
# Ignore counts on the live object too, but IfNotPresent counts only in git.
- patch: {resource: configmap/ignored, merge: {metadata: {labels: {kustomize.toolkit.fluxcd.io/ssa: ignore}}, data: {colour: red}}}
- patch: {resource: configmap/once, merge: {metadata: {labels: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}}, data: {colour: red}}}
- patch: {resource: configmap/paused, merge: {metadata: {labels: {kustomize.toolkit.fluxcd.io/reconcile: disabled}}}}
- reconcile: {resource: kustomization/app}
- advance: 2s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: ignored}, data: {colour: red}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: once}, data: {colour: blue}}
# Deleting the Kustomization spares what pruning would.
- delete: {resource: kustomization/app}
- advance: 2s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: ignored}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: paused}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: kept}}
- absent:
  - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: app}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: once}}
