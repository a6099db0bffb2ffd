apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: preservedFields and ignoreApplicationDifferences let some edits stand.
profile: stock
steps:
- commit:
    repo: https://git.example.com/fleet.git
    files:
      dev/map.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: dev}, data: {colour: blue}}'
      prod/map.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: prod}, data: {colour: blue}}'
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: fleet, namespace: argocd}
    spec:
      preservedFields: {labels: [kept], annotations: [kept]}
      ignoreApplicationDifferences:
      - {name: dev, jsonPointers: [/spec/syncPolicy]}
      - {jqPathExpressions: [.spec.source.targetRevision]}
      generators:
      - list: {elements: [{env: dev}, {env: prod}]}
      template:
        metadata: {name: '{{env}}'}
        spec:
          project: default
          source: {repoURL: "https://git.example.com/fleet.git", path: '{{env}}'}
          destination: {name: in-cluster, namespace: default}
          syncPolicy: {automated: {prune: true}}
- advance: 10s
- patch:
    resource: app/dev
    namespace: argocd
    merge:
      metadata: {labels: {kept: a, lost: a}, annotations: {kept: a, lost: a}}
      spec: {syncPolicy: null, source: {targetRevision: main}}
- patch:
    resource: app/prod
    namespace: argocd
    merge:
      metadata: {labels: {kept: a, lost: a}, annotations: {kept: a, lost: a}}
      spec: {syncPolicy: null, source: {targetRevision: main}}
- patch:
    resource: appset/fleet
    namespace: argocd
    merge: {spec: {template: {spec: {revisionHistoryLimit: 3}}}}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: dev, namespace: argocd, labels: {kept: a, lost: null}, annotations: {kept: a, lost: null}}
    spec: {revisionHistoryLimit: 3, syncPolicy: null, source: {targetRevision: main}}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: prod, namespace: argocd}
    spec: {syncPolicy: {automated: {prune: true}}, source: {targetRevision: main}}
- settle: 10m
