apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Two refs to one repository must have the same targetRevision, as it is written.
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
    files:
      v.yaml: |
        colour: red
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: same, namespace: argocd}
    spec:
      project: default
      sources:
      - {repoURL: 'https://git.example.com/shop.git', path: app, helm: {valueFiles: [$a/v.yaml, $b/v.yaml]}}
      - {repoURL: 'https://git.example.com/values.git', ref: a, targetRevision: main}
      - {repoURL: 'https://git.example.com/values.git', ref: b, targetRevision: main}
      destination: {name: in-cluster, namespace: default}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: differ, namespace: argocd}
    spec:
      project: default
      sources:
      - {repoURL: 'https://git.example.com/shop.git', path: app, helm: {valueFiles: [$a/v.yaml, $b/v.yaml]}}
      - {repoURL: 'https://git.example.com/values.git', ref: a, targetRevision: main}
      - {repoURL: 'https://git.example.com/values.git', ref: b, targetRevision: HEAD}
      destination: {name: in-cluster, namespace: default}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: same, namespace: argocd}
    status: {conditions: null, sync: {status: OutOfSync}, resources: [{name: same}]}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: differ, namespace: argocd}
    status:
      conditions:
      - type: ComparisonError
        message: >-
          ...cannot reference multiple revisions for the same repository ($b references "HEAD" while $a references "main")
