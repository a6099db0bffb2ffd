apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Under strict a misspelt field is refused before anything is applied, unless validation is off.
profile: strict
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: '1'}}
      web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 1
          replicaz: 2
          selector: {matchLabels: {app: web}}
          template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: 'web:1'}]}}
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
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      sync: {status: OutOfSync}
      health: {status: Degraded}
      conditions: [{type: SyncError, message: '...unknown field "spec.replicaz"'}]
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}}
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: default}}
- commit:
    repo: https://git.example.com/shop.git
    files:
      web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web, annotations: {argocd.argoproj.io/sync-options: Validate=false}}
        spec:
          replicas: 1
          replicaz: 2
          selector: {matchLabels: {app: web}}
          template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: 'web:1'}]}}
- refresh: {app: shop}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      sync: {status: OutOfSync}
      health: {status: Healthy}
      conditions: null
      operationState: {phase: Succeeded}
