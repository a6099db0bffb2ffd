apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A project's finalizer waits for its Applications.
profile: stock
steps:
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: AppProject
    metadata: {name: team, namespace: argocd, finalizers: [resources-finalizer.argocd.argoproj.io]}
    spec: {sourceRepos: ['*'], destinations: [{server: '*', namespace: '*'}]}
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
      project: team
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, retry: {limit: 0}}
- advance: 5s
- delete: {resource: appproject/team, namespace: argocd}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: AppProject
    metadata: {name: team, namespace: argocd}
- delete: {resource: application/shop, namespace: argocd}
- advance: 1s
- absent:
  - apiVersion: argoproj.io/v1alpha1
    kind: AppProject
    metadata: {name: team, namespace: argocd}
