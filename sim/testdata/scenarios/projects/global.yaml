apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A project inherits from the global projects that select it.
profile: stock
steps:
- commit:
    repo: https://git.example.com/fleet.git
    files:
      dev/map.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: dev}, data: {colour: blue}}'
      prod/map.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: prod}, data: {colour: blue}}'
- apply: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: argocd-cm, namespace: argocd}
    data:
      globalProjects: |
        - projectName: base
          labelSelector: {matchLabels: {inherits: base}}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: AppProject
    metadata: {name: base, namespace: argocd}
    spec:
      sourceRepos: ['*']
      destinations: [{server: '*', namespace: '*'}]
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: AppProject
    metadata: {name: team, namespace: argocd, labels: {inherits: base}}
    spec:
      description: Inherits.
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: AppProject
    metadata: {name: loner, namespace: argocd}
    spec:
      destinations: [{server: '*', namespace: '*'}]
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: heir, namespace: argocd}
    spec:
      project: team
      source: {repoURL: "https://git.example.com/fleet.git", path: dev}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: loner, namespace: argocd}
    spec:
      project: loner
      source: {repoURL: "https://git.example.com/fleet.git", path: dev}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: heir, namespace: argocd}
    status: {sync: {status: Synced}, health: {status: Healthy}}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: loner, namespace: argocd}
    status:
      conditions:
      - type: InvalidSpecError
        message: application repo https://git.example.com/fleet.git is not permitted in project 'loner'
