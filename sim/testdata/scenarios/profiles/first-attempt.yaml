apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Under strict the first failed attempt already degrades, and a sync that succeeds recovers.
profile: strict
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
      destination: {name: in-cluster, namespace: shop}
      syncPolicy: {automated: {}}
- advance: 2s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      health: {status: Degraded}
      conditions: [{type: SyncError, message: '...ConfigMap shop/a: ...namespaces "shop" not found'}]
      operationState: {phase: Running, retryCount: 1}
- apply: |
    {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      sync: {status: Synced}
      health: {status: Healthy}
      conditions: null
      operationState: {phase: Succeeded}
