apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: An Application outside argocd needs its project to list its namespace.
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
    metadata: {name: argocd-cmd-params-cm, namespace: argocd}
    data:
      application.namespaces: default
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: AppProject
    metadata: {name: team, namespace: argocd}
    spec:
      sourceRepos: ['*']
      destinations: [{server: '*', namespace: '*'}]
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: web, namespace: default}
    spec:
      project: team
      source: {repoURL: "https://git.example.com/fleet.git", path: dev}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: web, namespace: default}
    status:
      conditions:
      - type: UnknownError
        message: application 'web' in namespace 'default' is not permitted to use project 'team'
- patch:
    resource: appproj/team
    namespace: argocd
    merge: {spec: {sourceNamespaces: [def*]}}
- refresh: {app: default/web}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: web, namespace: default}
    status: {sync: {status: Synced}, health: {status: Healthy}}
