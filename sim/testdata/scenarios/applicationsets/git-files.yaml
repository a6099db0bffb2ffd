apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A git file generator takes its parameters from the files that match.
profile: stock
steps:
- commit:
    repo: https://git.example.com/fleet.git
    files:
      dev/map.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: dev}, data: {colour: blue}}'
      prod/map.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: prod}, data: {colour: blue}}'
- commit:
    repo: https://git.example.com/fleet.git
    files:
      envs/dev/config.json: '{"app": {"folder": "dev"}}'
      envs/eu/prod/config.json: '{"app": {"folder": "prod"}}'
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: fleet, namespace: argocd}
    spec:
      generators:
      - git: {repoURL: "https://git.example.com/fleet.git", revision: main, files: [{path: envs/*/config.json}]}
      template:
        metadata: {name: '{{path.basename}}'}
        spec:
          project: default
          source: {repoURL: "https://git.example.com/fleet.git", path: '{{app.folder}}'}
          destination: {name: in-cluster, namespace: default}
          syncPolicy: {automated: {prune: true}}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: dev, namespace: argocd}
    status: {sync: {status: Synced}, health: {status: Healthy}}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: prod, namespace: argocd}
    status: {sync: {status: Synced}, health: {status: Healthy}}
# With the newer globbing, a star stops at a slash.
- apply: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: argocd-cmd-params-cm, namespace: argocd}
    data:
      applicationsetcontroller.enable.new.git.file.globbing: 'true'
- advance: 10s
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: dev, namespace: argocd}}
- absent:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: prod, namespace: argocd}}
