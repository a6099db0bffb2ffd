apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A set records an Event for what it does to an Application.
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
      generators:
      - list: {elements: [{env: dev}]}
      template:
        metadata: {name: '{{env}}'}
        spec:
          project: default
          source: {repoURL: "https://git.example.com/fleet.git", path: '{{env}}'}
          destination: {name: in-cluster, namespace: default}
          syncPolicy: {automated: {prune: true}}
- advance: 1s
- expect:
  - apiVersion: v1
    kind: Event
    metadata: {namespace: argocd}
    involvedObject: {kind: ApplicationSet, name: fleet}
    reason: created
    message: created Application "dev"
- patch:
    resource: appset/fleet
    namespace: argocd
    merge: {spec: {generators: [{list: {elements: []}}]}}
- advance: 1s
- expect:
  - {apiVersion: v1, kind: Event, metadata: {namespace: argocd}, reason: Deleted, message: Deleted Application "dev"}
