apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: The controller reports what it does in Events.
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
      syncPolicy: {automated: {}, retry: {limit: 0}}
- advance: 5s
- expect:
  - apiVersion: v1
    kind: Event
    metadata: {namespace: argocd}
    reason: OperationStarted
    message: Initiated automated sync to '...'
    involvedObject: {kind: Application, name: shop}
  - apiVersion: v1
    kind: Event
    metadata: {namespace: argocd}
    reason: OperationCompleted
    message: Sync operation to ... succeeded
    involvedObject: {kind: Application, name: shop}
  - apiVersion: v1
    kind: Event
    metadata: {namespace: argocd}
    reason: ResourceUpdated
    message: 'Updated sync status: OutOfSync -> Synced'
    involvedObject: {kind: Application, name: shop}
  - apiVersion: v1
    kind: Event
    metadata: {namespace: argocd}
    reason: ResourceUpdated
    message: 'Updated health status: Missing -> Healthy'
    involvedObject: {kind: Application, name: shop}
