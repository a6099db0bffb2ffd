apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Force cannot be used with server-side apply, which one object may opt out of.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: a, annotations: {argocd.argoproj.io/sync-options: Force=true}}
        data: {v: '1'}
      b.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: b, annotations: {argocd.argoproj.io/sync-options: ServerSideApply=false}}
        data: {v: '1'}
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
    status:
      operationState:
        phase: Failed
        syncResult:
          resources:
          - {name: a, message: '...--force cannot be used with --server-side'}
          - {message: configmap/b created}
