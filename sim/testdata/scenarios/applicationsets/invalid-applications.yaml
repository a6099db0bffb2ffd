apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Invalid Applications are left out, and a new project is noticed only at the next try.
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
      generators:
      - list:
          elements:
          - {env: dev, project: default}
          - {env: lab, project: default}
          - {env: lab, project: default}
          - {env: prod, project: team}
      template:
        metadata: {name: '{{env}}'}
        spec:
          project: '{{project}}'
          source: {repoURL: "https://git.example.com/fleet.git", path: '{{env}}'}
          destination: {name: in-cluster, namespace: default}
          syncPolicy: {automated: {prune: true}}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: dev, namespace: argocd}
    status: {sync: {status: Synced}, health: {status: Healthy}}
  - apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: fleet, namespace: argocd}
    status:
      health: {status: Degraded}
      conditions:
      - type: ErrorOccurred
        status: 'True'
        reason: ApplicationValidationError
        message: application references project team which does not exist (and 1 more)
      - {type: ParametersGenerated, status: 'True'}
      - {type: ResourcesUpToDate, status: 'False', reason: ErrorOccurred}
- absent:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: lab, namespace: argocd}}
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: prod, namespace: argocd}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: AppProject
    metadata: {name: team, namespace: argocd}
    spec:
      sourceRepos: ['*']
      destinations: [{server: '*', namespace: '*'}]
- advance: 2m
- absent:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: prod, namespace: argocd}}
- advance: 1m
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: prod, namespace: argocd}
    status: {sync: {status: Synced}, health: {status: Healthy}}
  - apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: fleet, namespace: argocd}
    status:
      health: {status: Degraded}
      conditions:
      - type: ErrorOccurred
        status: 'True'
        reason: ApplicationValidationError
        message: 'ApplicationSet fleet contains applications with duplicate name: lab'
      - {type: ParametersGenerated, status: 'True'}
      - {type: ResourcesUpToDate, status: 'False', reason: ErrorOccurred}
