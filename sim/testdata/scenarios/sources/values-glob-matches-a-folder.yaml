apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A glob in valueFiles matches folders too, which Helm cannot read.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      app/Chart.yaml: |
        {apiVersion: v2, name: demo, version: 1.0.0}
      app/templates/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ .Release.Name }}'}, data: {}}
      app/env/a.yaml: |
        colour: red
      app/env/old/a.yaml: |
        colour: blue
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: files, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: app, helm: {valueFiles: ['env/*.yaml']}}
      destination: {name: in-cluster, namespace: default}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: star, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: app, helm: {valueFiles: ['env/*']}}
      destination: {name: in-cluster, namespace: default}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: stars, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: app, helm: {valueFiles: ['env/old/**']}}
      destination: {name: in-cluster, namespace: default}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: files, namespace: argocd}
    status: {conditions: null, sync: {status: OutOfSync}, resources: [{name: files}]}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: star, namespace: argocd}
    status:
      conditions:
      - type: ComparisonError
        message: >-
          ...app/env/old: is a directory
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: stars, namespace: argocd}
    status:
      conditions:
      - type: ComparisonError
        message: >-
          ...app/env/old: is a directory
