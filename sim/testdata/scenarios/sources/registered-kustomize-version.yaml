apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A kustomize.version works once argocd-cm registers it.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      app/kustomization.yaml: |
        resources: [a.yaml]
      app/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: app, kustomize: {version: v4.5.7}}
      destination: {name: in-cluster, namespace: default}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      conditions:
      - type: ComparisonError
        message: >-
          ...kustomize version v4.5.7 is not registered
- patch:
    resource: configmap/argocd-cm
    namespace: argocd
    merge: {data: {kustomize.path.v4.5.7: '/custom-tools/kustomize'}}
- refresh: {app: shop}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {conditions: null, sync: {status: OutOfSync}, resources: [{name: a}]}
