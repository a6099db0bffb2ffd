apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Manifests that are handed to a sync stand in for the source.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: '1'}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
- advance: 1s
- patch:
    resource: application/shop
    namespace: argocd
    merge:
      operation: {sync: {manifests: ['{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"local"}}']}}
- advance: 2s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      sync: {status: Synced}
      health: {status: Healthy}
      conditions: null
      resources: [{name: local}]
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}}
