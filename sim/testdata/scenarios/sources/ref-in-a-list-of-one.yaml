apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: In spec.sources a leading $name must be a ref, even if there is only one source. In spec.source it is a variable.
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
    metadata: {name: single, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: app, helm: {valueFiles: [$values/v.yaml], ignoreMissingValueFiles: true}}
      destination: {name: in-cluster, namespace: default}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: listed, namespace: argocd}
    spec:
      project: default
      sources:
      - {repoURL: 'https://git.example.com/shop.git', path: app, helm: {valueFiles: [$values/v.yaml], ignoreMissingValueFiles: true}}
      destination: {name: in-cluster, namespace: default}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: single, namespace: argocd}
    status: {conditions: null, sync: {status: OutOfSync}, resources: [{name: single}]}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: listed, namespace: argocd}
    status:
      conditions:
      - type: ComparisonError
        message: >-
          ...source referenced "$values", but no source has a 'ref' field defined
