apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A poll keeps a render error quiet for three minutes; a refresh shows it at once.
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
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: [
- advance: 5m
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {sync: {status: Synced}, health: {status: Healthy}, conditions: null}
- advance: 10m
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      sync: {status: Unknown}
      health: {status: Healthy}
      conditions: [{type: ComparisonError}]
- refresh: {app: shop}
- advance: 1s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {conditions: [{type: ComparisonError, message: '...Manifest generation error (cached): ...'}]}
- refresh: {app: shop, hard: true}
- advance: 1s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {conditions: [{type: ComparisonError, message: '...desc = Failed to unmarshal...'}]}
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: '1'}}
- refresh: {app: shop}
- advance: 1s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd, annotations: {argocd.argoproj.io/refresh: null}}
    status: {sync: {status: Synced}, health: {status: Healthy}, conditions: null}
