apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: One Application's refresh renews the refs that its neighbours compare with.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      a/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: '1'}}
      b/b.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: b}, data: {v: '1'}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: a}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, retry: {limit: 0}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: other, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: b}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, retry: {limit: 0}}
- advance: 5s
- commit:
    repo: https://git.example.com/shop.git
    files:
      b/b.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: b}, data: {v: '2'}}
- patch:
    resource: application/other
    namespace: argocd
    merge: {spec: {ignoreDifferences: [{kind: Secret}]}}
- advance: 5s
- expect:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: b, namespace: default}
    data: {v: '1'}
- refresh: {app: shop}
- advance: 5s
- patch: {resource: application/other, namespace: argocd, merge: {spec: {ignoreDifferences: null}}}
- advance: 5s
- expect:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: b, namespace: default}
    data: {v: '2'}
