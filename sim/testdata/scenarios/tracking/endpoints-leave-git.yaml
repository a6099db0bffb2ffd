apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Endpoints that are not excluded are a child of the Service of their name, even if there is none, so they are neither pruned nor deleted with the app.
profile: stock
steps:
- patch:
    resource: configmap/argocd-cm
    namespace: argocd
    merge: {data: {resource.exclusions: '[]'}}
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, data: {v: '1'}}
      db.yaml: |
        {apiVersion: v1, kind: Endpoints, metadata: {name: db, namespace: default}, subsets: [{addresses: [{ip: 10.1.2.3}]}]}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      name: shop
      namespace: argocd
      finalizers: [resources-finalizer.argocd.argoproj.io]
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {prune: true}, retry: {limit: 0}}
- advance: 10s
- commit:
    repo: https://git.example.com/shop.git
    files:
      db.yaml: null
- refresh: {app: shop}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {sync: {status: Synced}, resources: [{kind: ConfigMap}]}
- delete: {resource: application/shop, namespace: argocd}
- advance: 10s
- absent:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}}
- expect:
  - {apiVersion: v1, kind: Endpoints, metadata: {name: db, namespace: default}}
