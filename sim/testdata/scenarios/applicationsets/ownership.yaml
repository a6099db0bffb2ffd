apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A set adopts an Application of the same name, but not one that another set owns.
profile: stock
steps:
- commit:
    repo: https://git.example.com/fleet.git
    files:
      dev/map.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: dev}, data: {colour: blue}}'
      prod/map.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: prod}, data: {colour: blue}}'
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: dev, namespace: argocd}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/fleet.git", path: prod}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}}
- advance: 10s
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
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: rival, namespace: argocd}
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
    kind: Application
    metadata: {name: dev, namespace: argocd, ownerReferences: [{name: fleet, controller: true}]}
    spec: {source: {path: dev}}
  - apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: rival, namespace: argocd}
    status:
      health: {status: Degraded}
      conditions:
      - type: ErrorOccurred
        status: 'True'
        reason: UpdateApplicationError
        message: '...Object argocd/dev is already owned by another ApplicationSet controller fleet'
      - {type: ParametersGenerated, status: 'True'}
      - {type: ResourcesUpToDate, status: 'False', reason: ErrorOccurred}
- settle: 30m
