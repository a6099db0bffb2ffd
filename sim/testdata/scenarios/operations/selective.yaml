apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A selective sync runs no hooks, touches nothing else and adds no history.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: '1'}}
      b.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: b}, data: {v: '1'}}
      migrate.yaml: |
        apiVersion: batch/v1
        kind: Job
        metadata: {name: migrate, annotations: {argocd.argoproj.io/hook: PreSync}}
        spec:
          backoffLimit: 0
          template: {spec: {restartPolicy: Never, containers: [{name: main, image: 'task:1'}]}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
- advance: 1s
- patch:
    resource: application/shop
    namespace: argocd
    merge:
      operation: {sync: {resources: [{kind: ConfigMap, name: a}]}}
      status: {operationState: null}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      history: null
      operationState: {phase: Succeeded, syncResult: {resources: [{name: a}]}}
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: default}}
  - {apiVersion: batch/v1, kind: Job, metadata: {name: migrate, namespace: default}}
