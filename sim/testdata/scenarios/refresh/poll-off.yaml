apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A poll interval of 0 stops polling until it is set again.
profile: stock
steps:
- patch:
    resource: configmap/argocd-cm
    namespace: argocd
    merge: {data: {timeout.reconciliation: 0s}}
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
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: '2'}}
- advance: 1h
- expect:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: a, namespace: default}
    data: {v: '1'}
- patch:
    resource: configmap/argocd-cm
    namespace: argocd
    merge: {data: {timeout.reconciliation: 30s}}
- advance: 2m
- expect:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: a, namespace: default}
    data: {v: '2'}
