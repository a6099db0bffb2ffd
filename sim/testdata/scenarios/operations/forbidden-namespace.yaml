apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A manifest for a namespace outside the project fails the whole sync.
profile: stock
steps:
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: AppProject
    metadata: {name: team, namespace: argocd}
    spec: {sourceRepos: ['*'], destinations: [{server: '*', namespace: default}]}
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: '1'}}
      b.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: b, namespace: kube-system}
        data: {v: '1'}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: team
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, retry: {limit: 0}}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      operationState:
        phase: Failed
        message: 'one or more synchronization tasks are not valid: namespace kube-system is not permitted in project ''team'''
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}}
