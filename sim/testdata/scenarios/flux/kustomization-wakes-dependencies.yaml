apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A new revision also wakes the dependencies that have another source.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/base.git
    notify: true
    files:
      base/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: base, namespace: default}, data: {colour: blue}}
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      app/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: app, namespace: default}}
- apply: |
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: shop}
    spec: {interval: 1h, url: "https://git.example.com/shop.git", ref: {branch: main}}
    ---
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: base}
    spec: {interval: 1h, url: "https://git.example.com/base.git", ref: {branch: main}}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: base}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: base}
      path: base
      prune: true
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: app
      prune: true
      dependsOn: [{name: base}]
- advance: 1m
- patch: {resource: configmap/base, merge: {data: {colour: red}}}
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      README.md: |
        The shop.
- advance: 2s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: base, namespace: default}, data: {colour: blue}}
