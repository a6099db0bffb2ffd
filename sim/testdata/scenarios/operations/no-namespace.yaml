apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A sync is stopped by the stored complaint about a missing namespace, and by its own.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster}
      syncPolicy: {automated: {}, retry: {limit: 0}}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      operationState:
        phase: Error
        message: 'InvalidSpecError: Namespace for a /v1, Kind=ConfigMap is missing.;InvalidSpecError: Namespace for a /v1, Kind=ConfigMap is missing.'
