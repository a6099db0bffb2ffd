apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A repository or cluster that is scoped to a project is permitted in it.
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
    metadata: {name: team, namespace: argocd}
    spec:
      description: Permits nothing by itself.
    ---
    apiVersion: v1
    kind: Secret
    metadata:
      name: east
      namespace: argocd
      labels: {argocd.argoproj.io/secret-type: cluster, env: prod}
    stringData: {name: east, server: "https://east.example.com:6443", project: team}
    ---
    apiVersion: v1
    kind: Secret
    metadata:
      name: fleet
      namespace: argocd
      labels: {argocd.argoproj.io/secret-type: repository}
    stringData: {url: "https://git.example.com/fleet.git", project: team}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: spoke, namespace: argocd}
    spec:
      project: team
      source: {repoURL: "https://git.example.com/fleet.git", path: dev}
      destination: {name: east, namespace: default}
      syncPolicy: {automated: {}}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: hub, namespace: argocd}
    spec:
      project: team
      source: {repoURL: "https://git.example.com/fleet.git", path: dev}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: spoke, namespace: argocd}
    status: {sync: {status: Synced}, health: {status: Healthy}}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: hub, namespace: argocd}
    status:
      conditions:
      - type: InvalidSpecError
        message: application destination server 'in-cluster' and namespace 'default' do not match any of the allowed destinations in project 'team'
