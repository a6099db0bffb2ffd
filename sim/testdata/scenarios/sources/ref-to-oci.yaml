apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Values cannot come from a ref to an OCI artifact.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      app/Chart.yaml: |
        {apiVersion: v2, name: demo, version: 1.0.0}
      app/templates/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ .Release.Name }}'}, data: {}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      sources:
      - {repoURL: 'https://git.example.com/shop.git', path: app, helm: {valueFiles: [$a/v.yaml]}}
      - {repoURL: 'oci://registry.example.com/values', ref: a, targetRevision: 'sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa'}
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
          ...failed to get git client for repo oci://registry.example.com/values
