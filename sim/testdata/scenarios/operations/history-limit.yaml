apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: History keeps only its newest entries.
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
      revisionHistoryLimit: 2
- sync: {app: shop}
- advance: 2s
- sync: {app: shop}
- advance: 2s
- sync: {app: shop}
- advance: 2s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {history: [{id: 1, initiatedBy: {username: admin}}, {id: 2}]}
