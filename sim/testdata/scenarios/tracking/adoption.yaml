apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A sync adopts an untracked object that has a desired name.
profile: stock
steps:
- apply: |
    {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: old}}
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
      syncPolicy: {automated: {}, retry: {limit: 0}}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {sync: {status: Synced}, health: {status: Healthy}, conditions: null}
  - apiVersion: v1
    kind: ConfigMap
    metadata:
      name: a
      namespace: default
      annotations: {argocd.argoproj.io/tracking-id: 'shop:/ConfigMap:default/a'}
    data: {v: '1'}
