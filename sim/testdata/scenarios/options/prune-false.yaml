apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Prune=false skips a prune, and an object's own option wins over the Application's.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      keep.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: keep}, data: {v: '1'}}
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: '1'}}
      b.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: b, annotations: {argocd.argoproj.io/sync-options: Prune=true}}
        data: {v: '1'}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {prune: true}, retry: {limit: 0}, syncOptions: [Prune=false]}
- advance: 5s
- commit: {repo: 'https://git.example.com/shop.git', files: {a.yaml: null, b.yaml: null}}
- refresh: {app: shop}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      sync: {status: OutOfSync}
      operationState:
        phase: Succeeded
        syncResult:
          resources:
          - {name: a, status: PruneSkipped, message: ignored (no prune)}
          - {name: b, status: Pruned}
          - {name: keep}
