apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: An object that carries another's id has no sync status and is never pruned.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: '1'}}
- apply: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: copy, annotations: {argocd.argoproj.io/tracking-id: 'shop:/ConfigMap:default/a'}}
    data: {v: '1'}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {prune: true}, retry: {limit: 0}}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      sync: {status: Synced}
      health: {status: Healthy}
      conditions: null
      resources: [{name: a, status: Synced}, {name: copy, status: null, requiresPruning: null}]
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: copy, namespace: default}}
