apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A project with the finalizer stays while an Application uses it.
profile: stock
steps:
- commit:
    repo: https://git.example.com/fleet.git
    files:
      dev/map.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: dev}, data: {colour: blue}}'
      prod/map.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: prod}, data: {colour: blue}}'
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: AppProject
    metadata: {name: team, namespace: argocd, finalizers: [resources-finalizer.argocd.argoproj.io]}
    spec:
      sourceRepos: ['*']
      destinations: [{server: '*', namespace: '*'}]
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: web, namespace: argocd}
    spec:
      project: team
      source: {repoURL: "https://git.example.com/fleet.git", path: dev}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}}
- advance: 10s
- delete: {resource: appproj/team, namespace: argocd}
- advance: 10s
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: team, namespace: argocd}}
- delete: {resource: app/web, namespace: argocd}
- advance: 10s
- absent:
  - {apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: team, namespace: argocd}}
