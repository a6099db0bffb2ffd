apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A template or generator that fails deletes nothing.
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
      goTemplate: true
      goTemplateOptions: [missingkey=error]
      generators:
      - list: {elements: [{env: dev}, {env: prod}]}
      template:
        metadata: {name: '{{.env}}'}
        spec:
          project: default
          source: {repoURL: "https://git.example.com/fleet.git", path: '{{.env}}'}
          destination: {name: in-cluster, namespace: default}
          syncPolicy: {automated: {prune: true}}
- advance: 10s
- patch:
    resource: appset/fleet
    namespace: argocd
    merge: {spec: {generators: [{list: {elements: [{env: dev}, {stage: prod}]}}]}}
- advance: 10s
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: prod, namespace: argocd}}
  - apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: fleet, namespace: argocd}
    status:
      health: {status: Degraded}
      conditions:
      - type: ErrorOccurred
        status: 'True'
        reason: RenderTemplateParamsError
        message: 'failed to execute go template {{.env}}: ...map has no entry for key "env"'
      - {type: ParametersGenerated, status: 'False'}
      - {type: ResourcesUpToDate, status: 'False', reason: ErrorOccurred}
- patch:
    resource: appset/fleet
    namespace: argocd
    merge: {spec: {generators: [{git: {repoURL: "https://git.example.com/fleet.git", revision: nowhere, directories: [{path: dev}]}}]}}
- advance: 10s
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: prod, namespace: argocd}}
  - apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: fleet, namespace: argocd}
    status:
      health: {status: Degraded}
      conditions:
      - type: ErrorOccurred
        status: 'True'
        reason: ApplicationGenerationFromParamsError
        message: 'error generating params from git: ...unable to resolve ''nowhere'' to a commit SHA'
      - {type: ParametersGenerated, status: 'False'}
      - {type: ResourcesUpToDate, status: 'False', reason: ErrorOccurred}
- patch:
    resource: appset/fleet
    namespace: argocd
    merge: {spec: {generators: [{list: {elements: [{env: dev}]}}]}}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: fleet, namespace: argocd}
    status: {health: {status: Healthy}}
- absent:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: prod, namespace: argocd}}
