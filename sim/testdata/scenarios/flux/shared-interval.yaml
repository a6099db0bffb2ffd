apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: The interval counts from the end of a pass, give or take 5 %. A retry comes after exactly retryInterval, however often it fails.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      app/web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec: {containers: [{name: main, image: "slow"}]}
      refused/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: Not_A_Name}}
- include: include/shop-repository.yaml
- apply: |
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    spec:
      sourceRef: {kind: GitRepository, name: shop}
      path: app
      targetNamespace: default
      prune: true
      interval: 100s
      wait: true
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: refused}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: refused
      targetNamespace: default
      prune: true
      retryInterval: 20s
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: patient}
    spec:
      sourceRef: {kind: GitRepository, name: shop}
      targetNamespace: default
      prune: true
      interval: 50s
      path: refused
# The first pass of app ends at 46 s, so the second starts between 141 s and 151 s.
- advance: 140s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      history: [{totalReconciliations: 1}]
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: refused}
    status:
      history: [{totalReconciliations: 7}]
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: patient}
    status:
      history: [{totalReconciliations: 3}]
- advance: 12s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      history: [{totalReconciliations: 2}]
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: refused}
    status:
      history: [{totalReconciliations: 8}]
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: patient}
    status:
      history: [{totalReconciliations: 4}]
