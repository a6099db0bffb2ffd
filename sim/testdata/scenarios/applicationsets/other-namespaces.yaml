apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A set outside argocd does nothing until its namespace is enabled.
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
    metadata: {name: fleet, namespace: default}
    spec:
      generators:
      - list: {elements: [{env: dev}, {env: prod}]}
      template:
        metadata: {name: '{{env}}'}
        spec:
          project: default
          source: {repoURL: "https://git.example.com/fleet.git", path: '{{env}}'}
          destination: {name: in-cluster, namespace: default}
- advance: 10s
- absent:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: dev, namespace: default}}
- apply: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: argocd-cmd-params-cm, namespace: argocd}
    data:
      applicationsetcontroller.namespaces: def*
- advance: 10s
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: dev, namespace: default}}
- absent:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: dev, namespace: argocd}}
