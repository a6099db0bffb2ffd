apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A remote base is fetched again in every pass.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/base.git
    notify: true
    unread: true
    files:
      kustomization.yaml: |
        resources: [a.yaml]
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}, data: {colour: blue}}
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      app/kustomization.yaml: |
        resources: ["https://git.example.com/base.git?ref=main"]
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
- advance: 5s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}, data: {colour: blue}}
- commit:
    repo: https://git.example.com/base.git
    notify: true
    unread: true
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}, data: {colour: red}}
- advance: 9m
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}, data: {colour: blue}}
- advance: 2m
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}, data: {colour: red}}
