apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A version that is no longer served is named, with the one that is.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      web.yaml: |
        apiVersion: apps/v1beta1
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
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, retry: {limit: 0}}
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
          - message: The Kubernetes API could not find version "v1beta1" of apps/Deployment for requested resource default/web. Version "v1" of apps/Deployment is
              installed on the destination cluster.
