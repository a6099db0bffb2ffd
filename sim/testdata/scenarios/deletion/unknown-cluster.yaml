apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: An unknown cluster drops the finalizers, and leaves the objects.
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
    metadata: {name: shop, namespace: argocd, finalizers: [resources-finalizer.argocd.argoproj.io]}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, retry: {limit: 0}}
- advance: 5s
- patch:
    resource: application/shop
    namespace: argocd
    merge: {spec: {destination: {name: mars}}}
- delete: {resource: application/shop, namespace: argocd}
- advance: 5s
- absent:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}}
