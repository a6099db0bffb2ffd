apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Terminating deletes a running hook, runs no SyncFail hook and is not retried.
profile: stock
steps:
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: task}
    spec: {image: 'task:1', runFor: 1h}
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
      alert.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: alert, annotations: {argocd.argoproj.io/hook: SyncFail}}
        data: {v: '1'}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}}
- advance: 10s
- terminate: {app: shop}
- advance: 60s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      operationState:
        phase: Failed
        message: Operation terminated
        syncResult: {resources: [{name: migrate, hookPhase: Failed, message: Terminated}]}
      conditions: [{type: SyncError}]
- absent:
  - {apiVersion: batch/v1, kind: Job, metadata: {name: migrate, namespace: default}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: alert, namespace: default}}
