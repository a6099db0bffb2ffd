apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Removing an empty block from a spec leaves the spec's other zero values as they were written.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, data: {v: '1'}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: ., targetRevision: '', kustomize: {labelWithoutSelector: true}}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {retry: {limit: 0}}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      source: {targetRevision: '', kustomize: null}
      syncPolicy: {retry: {limit: 0}}
    status: {sourceType: Directory}
