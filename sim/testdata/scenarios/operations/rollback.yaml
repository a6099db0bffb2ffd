apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A rollback syncs an older revision without hooks, and leaves the spec alone.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: '1'}}
      migrate.yaml: |
        apiVersion: batch/v1
        kind: Job
        metadata: {name: migrate, annotations: {argocd.argoproj.io/hook: PreSync}}
        spec:
          backoffLimit: 0
          template: {spec: {restartPolicy: Never, containers: [{name: main, image: 'task:1'}]}}
    tag: v1
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: '2'}}
      migrate.yaml: null
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
- sync: {app: shop}
- advance: 5s
- patch:
    resource: application/shop
    namespace: argocd
    merge:
      operation:
        sync:
          revision: v1
          source: {repoURL: 'https://git.example.com/shop.git', path: .}
          syncStrategy:
            apply: {}
      status: {operationState: null}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {sync: {status: OutOfSync}, history: [{id: 0}, {id: 1}]}
    spec: {source: {targetRevision: null}}
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: a, namespace: default}
    data: {v: '1'}
- absent:
  - {apiVersion: batch/v1, kind: Job, metadata: {name: migrate, namespace: default}}
