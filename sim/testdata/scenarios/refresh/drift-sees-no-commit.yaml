apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A change to a managed object is compared with the last revision, and does not fetch a newer one.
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
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {selfHeal: true}, retry: {limit: 0}}
- advance: 5s
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: '2'}}
- patch: {resource: configmap/a, namespace: default, merge: {data: {v: edited}}}
- advance: 5s
- expect:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: a, namespace: default}
    data: {v: '1'}
