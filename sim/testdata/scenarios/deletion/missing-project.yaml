apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A missing project blocks the deletion.
profile: stock
steps:
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: AppProject
    metadata: {name: team, namespace: argocd}
    spec: {sourceRepos: ['*'], destinations: [{server: '*', namespace: '*'}]}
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
      project: team
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, retry: {limit: 0}}
- advance: 5s
- delete: {resource: appproject/team, namespace: argocd}
- delete: {resource: application/shop, namespace: argocd}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {conditions: [{type: DeletionError, message: '...not found'}, {type: InvalidSpecError}]}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: AppProject
    metadata: {name: team, namespace: argocd}
    spec: {sourceRepos: ['*'], destinations: [{server: '*', namespace: '*'}]}
- advance: 4m
- absent:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}}
