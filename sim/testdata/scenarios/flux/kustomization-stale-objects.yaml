apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A stale object leaves the inventory for good, also with prune off. Pruning does not wait for an object to go.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      app/.keep: ""
      app/forgotten.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: forgotten}}
      app/held.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: held, finalizers: [example.com/keep]}}
      app/foreign.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: foreign}}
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
      prune: false
- advance: 2s
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      app/forgotten.yaml: null
- advance: 2s
- patch: {resource: kustomization/app, merge: {spec: {prune: true}}}
- advance: 2s
# A Kustomization of the same name in another namespace is someone else.
- patch: {resource: configmap/foreign, merge: {metadata: {labels: {kustomize.toolkit.fluxcd.io/namespace: other}}}}
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      app/held.yaml: null
      app/foreign.yaml: null
- advance: 1s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
      - {type: Ready, status: "True"}
      inventory: {entries: []}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: forgotten, deletionTimestamp: null}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: foreign, deletionTimestamp: null}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: held, deletionTimestamp: ...}}
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {kind: Kustomization, name: app}
    message: "ConfigMap/default/held deleted\nConfigMap/default/foreign skipped"
