apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Delete=confirm needs an approval dated no earlier than the deletion.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: a, annotations: {argocd.argoproj.io/sync-options: Delete=confirm}}
        data: {v: '1'}
      b.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: b}, data: {v: '1'}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      name: shop
      namespace: argocd
      finalizers: [resources-finalizer.argocd.argoproj.io]
      annotations: {argocd.argoproj.io/deletion-approved: '2020-01-01T00:00:00Z'}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, retry: {limit: 0}}
- advance: 5s
- delete: {resource: application/shop, namespace: argocd}
- advance: 20s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {resources: [{name: a, requiresDeletionConfirmation: true}, {name: b}]}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: default}}
- patch:
    resource: application/shop
    namespace: argocd
    merge: {metadata: {annotations: {argocd.argoproj.io/deletion-approved: '2099-01-01T00:00:00Z'}}}
- advance: 5s
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
