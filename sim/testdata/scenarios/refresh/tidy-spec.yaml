apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A refresh writes the spec back without its empty blocks, which a parent then sees as drift.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      kid/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: '1'}}
      apps/kid.yaml: |
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: kid, namespace: argocd}
        spec:
          project: default
          source: {repoURL: 'https://git.example.com/shop.git', path: kid, directory: {recurse: false}}
          destination: {name: in-cluster, namespace: default}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: apps}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, retry: {limit: 0}}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: kid, namespace: argocd}
    spec: {source: {directory: null}}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {sync: {status: OutOfSync}}
