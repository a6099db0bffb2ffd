apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Each row of the profiles can be turned on by itself.
profile: stock
steps:
- patch:
    resource: configmap/argocd-cm
    namespace: argocd
    merge: {data: {gitopsim.dev.degradeOnFailedSync: 'true'}}
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: Bad_Name}, data: {v: '1'}}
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
    status: {health: {status: Degraded}}
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: default}}
