apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A sync ends in Error when its sources cannot be rendered or its project is missing.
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
      source: {repoURL: 'https://git.example.com/shop.git', path: nowhere}
      destination: {name: in-cluster, namespace: default}
- sync: {app: shop}
- advance: 2s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      operationState:
        phase: Error
        message: 'ComparisonError: Failed to load target state: ...app path does not exist'
- patch: {resource: application/shop, namespace: argocd, merge: {spec: {project: absent}}}
- sync: {app: shop}
- advance: 2s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {operationState: {phase: Error, message: 'Failed to load application project: ...not found'}}
