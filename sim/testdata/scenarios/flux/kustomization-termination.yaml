apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: WaitForTermination keeps a Kustomization until its objects have gone, or until the timeout.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      quick/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: quick, namespace: default, finalizers: [example.com/keep]}}
      slow/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: slow, namespace: default, finalizers: [example.com/keep]}}
- apply: |
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: shop}
    spec: {interval: 1h, url: "https://git.example.com/shop.git", ref: {branch: main}}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: quick}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: quick
      prune: false
      deletionPolicy: WaitForTermination
      timeout: 1m
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: slow}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: slow
      prune: false
      deletionPolicy: WaitForTermination
      timeout: 1m
- advance: 5s
- delete: {resource: kustomization/quick}
- delete: {resource: kustomization/slow}
- advance: 20s
- expect:
  - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: quick}}
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {kind: Kustomization, name: quick}
    type: Normal
    reason: ReconciliationSucceeded
    message: 'ConfigMap/default/quick deleted'
- patch: {resource: configmap/quick, merge: {metadata: {finalizers: null}}}
- advance: 3s
- absent:
  - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: quick}}
- advance: 35s
- expect:
  - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: slow}}
- advance: 3s
- absent:
  - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: slow}}
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: slow, namespace: default}}
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {kind: Kustomization, name: slow}
    type: Warning
    message: 'failed to wait for resources termination'
