apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A new file whose name ends in Chart.yaml changes the type of a folder that has been rendered before.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      app/kustomization.yaml: |
        resources: [a.yaml]
      app/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: app}
      destination: {name: in-cluster, namespace: default}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {conditions: null, sync: {status: OutOfSync}, resources: [{name: a}]}
- commit:
    repo: https://git.example.com/shop.git
    files:
      app/webChart.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: b}, data: {}}
- refresh: {app: shop}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      conditions:
      - type: ComparisonError
        message: >-
          ...Chart.yaml: no such file or directory
