apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A pull request generator is answered by a GeneratorAnswer, and says so when there is none.
profile: stock
steps:
- commit:
    repo: https://git.example.com/fleet.git
    files:
      dev/map.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: dev}, data: {colour: blue}}'
- commit:
    repo: https://git.example.com/fleet.git
    files:
      dev/map.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: dev}, data: {colour: green}}'
    branch: paint
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: fleet, namespace: argocd}
    spec:
      generators:
      - pullRequest:
          github: {owner: acme, repo: fleet, tokenRef: {secretName: github, key: token}}
      template:
        metadata: {name: 'pr-{{number}}'}
        spec:
          project: default
          source: {repoURL: "https://git.example.com/fleet.git", path: dev, targetRevision: '{{branch}}'}
          destination: {name: in-cluster, namespace: default}
          syncPolicy: {automated: {prune: true}}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: fleet, namespace: argocd}
    status:
      health: {status: Degraded}
      conditions:
      - type: ErrorOccurred
        status: 'True'
        reason: ApplicationGenerationFromParamsError
        message: '...create a GeneratorAnswer...subject: "acme/fleet"'
      - {type: ParametersGenerated, status: 'False'}
      - {type: ResourcesUpToDate, status: 'False', reason: ErrorOccurred}
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: GeneratorAnswer
    metadata: {name: pulls, namespace: argocd}
    spec:
      generator: pullRequest
      subject: acme/fleet
      pullRequests: [{number: 7, branch: paint}]
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: pr-7, namespace: argocd}
    status: {sync: {status: Synced}, health: {status: Healthy}}
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: dev, namespace: default}
    data: {colour: green}
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: GeneratorAnswer
    metadata: {name: pulls, namespace: argocd}
    spec:
      generator: pullRequest
      subject: acme/fleet
      pullRequests: []
- advance: 10s
- absent:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: pr-7, namespace: argocd}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: dev, namespace: default}}
