apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A git generator sees a commit when asked to refresh, or else at a poll once cached refs have expired.
profile: stock
steps:
- commit:
    repo: https://git.example.com/fleet.git
    files:
      dev/map.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: dev}, data: {colour: blue}}'
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: fleet, namespace: argocd}
    spec:
      generators:
      - git: {repoURL: "https://git.example.com/fleet.git", revision: HEAD, directories: [{path: '*'}]}
      template:
        metadata: {name: '{{path}}'}
        spec:
          project: default
          source: {repoURL: "https://git.example.com/fleet.git", path: '{{path}}'}
          destination: {name: in-cluster, namespace: default}
          syncPolicy: {automated: {prune: true}}
- advance: 10s
- commit:
    repo: https://git.example.com/fleet.git
    files:
      prod/map.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: prod}, data: {colour: blue}}'
- advance: 1m
- absent:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: prod, namespace: argocd}}
- patch:
    resource: appset/fleet
    namespace: argocd
    merge: {metadata: {annotations: {argocd.argoproj.io/application-set-refresh: 'true'}}}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: prod, namespace: argocd}
    status: {sync: {status: Synced}, health: {status: Healthy}}
  - apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: fleet, namespace: argocd, annotations: {argocd.argoproj.io/application-set-refresh: null}}
- commit:
    repo: https://git.example.com/fleet.git
    files:
      dev/map.yaml: null
- advance: 2m
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: dev, namespace: argocd}}
- advance: 5m
- absent:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: dev, namespace: argocd}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: dev, namespace: default}}
