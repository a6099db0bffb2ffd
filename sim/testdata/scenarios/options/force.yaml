apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A forced sync makes anew what cannot be patched, once the old object has gone.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      p.yaml: |
        apiVersion: v1
        kind: Pod
        metadata: {name: p}
        spec: {containers: [{name: main, image: 'web:1', command: [one]}]}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, retry: {limit: 0}}
- advance: 10s
- commit:
    repo: https://git.example.com/shop.git
    files:
      p.yaml: |
        apiVersion: v1
        kind: Pod
        metadata: {name: p}
        spec: {containers: [{name: main, image: 'web:1', command: [two]}]}
- refresh: {app: shop}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {operationState: {phase: Failed}}
- sync: {app: shop, force: true}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      sync: {status: Synced}
      health: {status: Healthy}
      conditions: null
      operationState: {phase: Succeeded, syncResult: {resources: [{message: pod/p configured}]}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: p, namespace: default}
    spec: {containers: [{command: [two]}]}
