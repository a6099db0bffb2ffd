apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A nameless hook is named after the revision, the phase and the start, and is never pruned.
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
        metadata: {generateName: migrate-, annotations: {argocd.argoproj.io/hook: PreSync}}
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
      syncPolicy: {automated: {prune: true}, retry: {limit: 0}}
- advance: 20s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      sync: {status: Synced}
      health: {status: Healthy}
      conditions: null
      operationState:
        phase: Succeeded
        syncResult: {resources: [{name: migrate-...-presync-1767268800}, {name: a}]}
  - {apiVersion: batch/v1, kind: Job, metadata: {namespace: default, finalizers: null}}
- sync: {app: shop, prune: true}
- advance: 20s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {resources: [{name: a}, {hook: true}, {hook: true}]}
