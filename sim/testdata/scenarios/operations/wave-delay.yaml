apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Two seconds pass after each wave but the last, and a namespace goes ahead of its first user.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: a, namespace: late, annotations: {argocd.argoproj.io/sync-wave: '-1'}}
        data: {v: '1'}
      ns.yaml: |
        apiVersion: v1
        kind: Namespace
        metadata: {name: late, annotations: {argocd.argoproj.io/sync-wave: '5'}}
      b.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: b}, data: {v: '1'}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, retry: {limit: 0}}
- advance: 1s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: late}}
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: default}}
- advance: 2s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {sync: {status: Synced}, health: {status: Healthy}, conditions: null}
