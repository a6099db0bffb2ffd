apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A destination in another cluster is synced, healed and, when it cannot be reached, Unknown.
profile: stock
steps:
- apply: |
    apiVersion: v1
    kind: Secret
    metadata: {name: edge, namespace: argocd, labels: {argocd.argoproj.io/secret-type: cluster}}
    stringData: {name: edge, server: 'https://edge.example.com'}
- commit:
    repo: https://git.example.com/shop.git
    files:
      web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 1
          selector: {matchLabels: {app: web}}
          template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: 'web:1'}]}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: edge, namespace: default}
      syncPolicy: {automated: {selfHeal: true}, retry: {limit: 0}}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      sync: {status: Synced}
      health: {status: Healthy}
      conditions: null
      summary: {images: ['web:1']}
- absent:
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: default}}
- scale: {resource: deployment/web, namespace: default, replicas: 3}
  cluster: edge
- advance: 10s
- expect:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: default}
    spec: {replicas: 1}
  cluster: edge
- patch:
    resource: secret/edge
    namespace: argocd
    merge: {metadata: {annotations: {gitopsim.dev/unreachable: 'true'}}}
- refresh: {app: shop}
- advance: 1s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      sync: {status: Unknown}
      conditions:
      - {type: ComparisonError, message: 'Failed to load live state: ...i/o timeout'}
      - {type: ComparisonError, message: 'Failed to load target state: ...'}
