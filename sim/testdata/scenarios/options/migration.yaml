apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A server-side apply inherits kubectl's client-side fields, so what git lacks is removed.
profile: stock
steps:
- apply: |
    {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: '1', old: x}}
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
      syncPolicy: {automated: {prune: true}, retry: {limit: 0}, syncOptions: [ServerSideApply=true]}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {sync: {status: Synced}, health: {status: Healthy}, conditions: null}
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: a, namespace: default}
    data: {old: null}
