apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: applicationsSync holds back updates, deletions or both, unless the controller has a policy of its own.
profile: stock
steps:
- commit:
    repo: https://git.example.com/fleet.git
    files:
      dev/map.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: dev}, data: {colour: blue}}'
      prod/map.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: prod}, data: {colour: blue}}'
      lab/map.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: lab}, data: {colour: blue}}'
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: fleet, namespace: argocd}
    spec:
      syncPolicy: {applicationsSync: create-only}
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
    resource: appset/fleet
    namespace: argocd
    merge: {spec: {generators: [{list: {elements: [{env: dev}, {env: lab}]}}]}}
- patch:
    resource: appset/fleet
    namespace: argocd
    merge: {spec: {template: {spec: {revisionHistoryLimit: 1}}}}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: dev, namespace: argocd}
    spec: {revisionHistoryLimit: null}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: prod, namespace: argocd}
    spec: {revisionHistoryLimit: null}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: lab, namespace: argocd}
    spec: {revisionHistoryLimit: 1}
- patch:
    resource: appset/fleet
    namespace: argocd
    merge: {spec: {syncPolicy: {applicationsSync: create-update}}}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: dev, namespace: argocd}
    spec: {revisionHistoryLimit: 1}
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: prod, namespace: argocd}}
- patch:
    resource: appset/fleet
    namespace: argocd
    merge: {spec: {syncPolicy: {applicationsSync: create-delete}}}
- patch:
    resource: appset/fleet
    namespace: argocd
    merge: {spec: {template: {spec: {revisionHistoryLimit: 2}}}}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: dev, namespace: argocd}
    spec: {revisionHistoryLimit: 1}
- absent:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: prod, namespace: argocd}}
- apply: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: argocd-cmd-params-cm, namespace: argocd}
    data:
      applicationsetcontroller.policy: sync
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: dev, namespace: argocd}
    spec: {revisionHistoryLimit: 2}
