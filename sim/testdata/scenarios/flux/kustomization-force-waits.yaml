apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: force waits without a timeout for an object that a finalizer keeps, and applies nothing of its stage meanwhile.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      app/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}, immutable: true, data: {colour: blue}}
- apply: |
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: shop}
    spec: {interval: 1h, url: "https://git.example.com/shop.git", ref: {branch: main}}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: app
      prune: true
      force: true
      timeout: 30s
- advance: 5s
- patch: {resource: configmap/settings, manager: keeper, merge: {metadata: {finalizers: [example.com/keep]}}}
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      app/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}, immutable: true, data: {colour: red}}
      app/b.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: another, namespace: default}}
- advance: 2m
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'Unknown'}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default, deletionTimestamp: "..."}, data: {colour: blue}}
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: another, namespace: default}}
- patch: {resource: configmap/settings, manager: keeper, merge: {metadata: {finalizers: null}}}
- advance: 3s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'True'}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}, data: {colour: red}}
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {kind: Kustomization, name: app}
    type: Normal
    reason: Progressing
    message: "ConfigMap/default/another created\nConfigMap/default/settings created"
