apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A refusal takes effect only once its Progressing sibling is done.
profile: stock
steps:
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: web}
    spec: {image: 'web:1', readyAfter: 30s}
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
      bad.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: Bad_Name}, data: {v: '1'}}
      a.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: a, annotations: {argocd.argoproj.io/sync-wave: '1'}}
        data: {v: '1'}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, retry: {limit: 0}}
- advance: 20s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {operationState: {phase: Running, message: waiting for healthy state of apps/Deployment/web}}
- advance: 20s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      operationState:
        phase: Failed
        message: 'one or more synchronization tasks completed unsuccessfully, reason: ConfigMap "Bad_Name" is invalid...'
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}}
