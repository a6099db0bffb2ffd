apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A source that has only a ref resolves its revision without tagPrefix.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      app/Chart.yaml: |
        {apiVersion: v2, name: demo, version: 1.0.0}
      app/templates/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ .Release.Name }}'}, data: {}}
- commit:
    repo: https://git.example.com/values.git
    tag: prod/1.0.0
    files:
      v.yaml: |
        colour: red
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      sources:
      - {repoURL: 'https://git.example.com/shop.git', path: app, helm: {valueFiles: [$a/v.yaml]}}
      - {repoURL: 'https://git.example.com/values.git', ref: a, targetRevision: 1.x, tagPrefix: prod/}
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
          ...unable to resolve '1.x' to a commit SHA
