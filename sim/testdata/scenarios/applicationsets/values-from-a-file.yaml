apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A generator's values can override a file's values map. The other way round the controller panics, and the set keeps its old status and apps.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      app/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, data: {v: '1'}}
      env.yaml: |
        values: {tier: large}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: shop, namespace: argocd}
    spec:
      goTemplate: true
      generators:
      - matrix:
          generators:
          - clusters: {values: {tier: small}}
          - git: {repoURL: 'https://git.example.com/shop.git', revision: HEAD, files: [{path: env.yaml}]}
      template:
        metadata: {name: 'shop-{{.values.tier}}'}
        spec:
          project: default
          source: {repoURL: 'https://git.example.com/shop.git', path: app}
          destination: {name: in-cluster, namespace: default}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop-small, namespace: argocd}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: shop, namespace: argocd}
    spec:
      goTemplate: true
      generators:
      - matrix:
          generators:
          - git: {repoURL: 'https://git.example.com/shop.git', revision: HEAD, files: [{path: env.yaml}]}
          - clusters: {values: {tier: small}}
      template:
        metadata: {name: 'shop-{{.values.tier}}'}
        spec:
          project: default
          source: {repoURL: 'https://git.example.com/shop.git', path: app}
          destination: {name: in-cluster, namespace: default}
- advance: 5m
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop-small, namespace: argocd}
  - apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: shop, namespace: argocd}
    status:
      conditions:
      - {type: ErrorOccurred, status: 'False'}
      - {type: ParametersGenerated, status: 'True'}
      - {type: ResourcesUpToDate, status: 'True'}
- absent:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop-large, namespace: argocd}
