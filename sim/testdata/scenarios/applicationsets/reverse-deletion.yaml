apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: With deletionOrder Reverse, an earlier step stays until the later ones have gone.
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
      strategy:
        type: RollingSync
        deletionOrder: Reverse
        rollingSync:
          steps:
          - matchExpressions: [{key: env, operator: In, values: [dev]}]
          - matchExpressions: [{key: env, operator: NotIn, values: [dev]}]
      generators:
      - list: {elements: [{env: dev}, {env: prod}]}
      template:
        metadata: {name: '{{env}}', labels: {env: '{{env}}'}}
        spec:
          project: default
          source: {repoURL: "https://git.example.com/fleet.git", path: '{{env}}'}
          destination: {name: in-cluster, namespace: default}
          syncPolicy: {automated: {prune: true}}
- advance: 10s
- patch:
    resource: configmap/prod
    namespace: default
    merge: {metadata: {finalizers: [example.com/hold]}}
- delete: {resource: appset/fleet, namespace: argocd}
- advance: 30s
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: fleet, namespace: argocd}}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: dev, namespace: argocd, deletionTimestamp: null}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: prod, namespace: argocd, deletionTimestamp: '...'}
- patch:
    resource: configmap/prod
    namespace: default
    merge: {metadata: {finalizers: null}}
- advance: 10s
- absent:
  - {apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: fleet, namespace: argocd}}
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: dev, namespace: argocd}}
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: prod, namespace: argocd}}
