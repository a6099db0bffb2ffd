apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: PrunePropagationPolicy=orphan leaves the pods running.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      keep.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: keep}, data: {v: '1'}}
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
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {prune: true}, retry: {limit: 0}, syncOptions: [PrunePropagationPolicy=orphan]}
- advance: 10s
- commit: {repo: 'https://git.example.com/shop.git', files: {web.yaml: null}}
- refresh: {app: shop}
- advance: 20s
- absent:
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: default}}
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: default, labels: {app: web}}
    status: {phase: Running}
