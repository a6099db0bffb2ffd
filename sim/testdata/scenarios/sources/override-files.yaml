apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: An empty .argocd-source.yaml is an error, and a null in that file removes nothing.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      app/Chart.yaml: |
        {apiVersion: v2, name: demo, version: 1.0.0}
      app/templates/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ .Release.Name }}'}, data: {}}
      app/.argocd-source-empty.yaml: |
        # no overrides
      app/.argocd-source-kept.yaml: |
        helm: {releaseName: null}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: empty, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: app}
      destination: {name: in-cluster, namespace: default}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: kept, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: app, helm: {releaseName: mine}}
      destination: {name: in-cluster, namespace: default}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: empty, namespace: argocd}
    status:
      conditions:
      - type: ComparisonError
        message: >-
          ...error while parsing source parameters: app/.argocd-source-empty.yaml: Invalid JSON Patch
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: kept, namespace: argocd}
    status: {conditions: null, sync: {status: OutOfSync}, resources: [{name: mine}]}
