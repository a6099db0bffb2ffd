apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: The history has five entries at most, one for each build and outcome, with a count.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      app/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}, data: {size: "0"}}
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

# A commit that changes no object, and a pass at the interval, add to the count.
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      README.md: |
        The shop.
- advance: 11m
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'True'}
      history: [{totalReconciliations: 3}]
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      app/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}, data: {size: "1"}}
- advance: 2s
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      app/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}, data: {size: "2"}}
- advance: 2s
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      app/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}, data: {size: "3"}}
- advance: 2s
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      app/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}, data: {size: "4"}}
- advance: 2s
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      app/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}, data: {size: "5"}}
- advance: 2s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'True'}
      history:
      - {totalReconciliations: 1}
      - {totalReconciliations: 1}
      - {totalReconciliations: 1}
      - {totalReconciliations: 1}
      - {totalReconciliations: 1}
