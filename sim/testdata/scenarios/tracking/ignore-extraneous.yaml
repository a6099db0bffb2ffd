apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: IgnoreExtraneous keeps an extra object from making the app OutOfSync, and it can still be pruned.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: '1'}}
      b.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: b, annotations: {argocd.argoproj.io/compare-options: IgnoreExtraneous}}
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
- commit: {repo: 'https://git.example.com/shop.git', files: {b.yaml: null}}
- refresh: {app: shop}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      sync: {status: Synced}
      health: {status: Healthy}
      conditions: null
      resources: [{name: a}, {name: b, status: OutOfSync, requiresPruning: true}]
- sync: {app: shop, prune: true}
- advance: 5s
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: default}}
