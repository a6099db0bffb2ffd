apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: ApplyOutOfSyncOnly leaves unchanged objects out, and keeps hooks and history.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: '1'}}
      b.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: b}, data: {v: '1'}}
      setup.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: setup, annotations: {argocd.argoproj.io/hook: PreSync}}
        data: {v: '1'}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {prune: true}, retry: {limit: 0}, syncOptions: [ApplyOutOfSyncOnly=true]}
- advance: 10s
- commit:
    repo: https://git.example.com/shop.git
    files:
      b.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: b}, data: {v: '2'}}
- refresh: {app: shop}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      sync: {status: Synced}
      health: {status: Healthy}
      conditions: null
      history: [{id: 0}, {id: 1}]
      operationState: {phase: Succeeded, syncResult: {resources: [{name: setup}, {name: b}]}}
