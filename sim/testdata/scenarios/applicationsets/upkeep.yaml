apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A set reports on its Applications, undoes edits to them, makes them again, and takes them with it.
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
      - list: {elements: [{env: dev}, {env: prod}]}
      template:
        metadata: {name: '{{env}}'}
        spec:
          project: default
          source: {repoURL: "https://git.example.com/fleet.git", path: '{{env}}'}
          destination: {name: in-cluster, namespace: default}
          syncPolicy: {automated: {prune: true}}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: fleet, namespace: argocd}
    status:
      health: {status: Healthy, message: All applications have been generated successfully}
      resourcesCount: 2
      resources:
      - {name: dev, kind: Application, status: Synced, health: {status: Healthy}}
      - {name: prod, kind: Application, status: Synced, health: {status: Healthy}}
- patch:
    resource: app/dev
    namespace: argocd
    merge: {metadata: {labels: {by: hand}}, spec: {syncPolicy: null}}
- delete: {resource: app/prod, namespace: argocd}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: dev, namespace: argocd, labels: null}
    spec: {syncPolicy: {automated: {prune: true}}}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: prod, namespace: argocd}
    status: {sync: {status: Synced}, health: {status: Healthy}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: prod, namespace: default}}
- settle: 10m
- delete: {resource: appset/fleet, namespace: argocd}
- advance: 10s
- absent:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: dev, namespace: argocd}}
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: prod, namespace: argocd}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: dev, namespace: default}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: prod, namespace: default}}
