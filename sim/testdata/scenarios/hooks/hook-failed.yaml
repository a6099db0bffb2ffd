apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: HookFailed deletes a hook when the attempt fails, whatever its own result; SyncFail hooks ignore waves.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      bad.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: Bad_Name}, data: {v: '1'}}
      setup.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: setup
          annotations: {argocd.argoproj.io/hook: PreSync, argocd.argoproj.io/hook-delete-policy: HookFailed}
        data: {v: '1'}
      alert.yaml: |
        apiVersion: batch/v1
        kind: Job
        metadata:
          name: alert
          annotations: {argocd.argoproj.io/sync-wave: '1', argocd.argoproj.io/hook: SyncFail}
        spec:
          backoffLimit: 0
          template: {spec: {restartPolicy: Never, containers: [{name: main, image: 'task:1'}]}}
      report.yaml: |
        apiVersion: batch/v1
        kind: Job
        metadata:
          name: report
          annotations: {argocd.argoproj.io/sync-wave: '2', argocd.argoproj.io/hook: SyncFail}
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
      syncPolicy: {automated: {}, retry: {limit: 0}}
- advance: 4s
- expect:
  - {apiVersion: batch/v1, kind: Job, metadata: {name: alert, namespace: default}}
  - {apiVersion: batch/v1, kind: Job, metadata: {name: report, namespace: default}}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      operationState: {phase: Running, message: waiting for completion of hook batch/Job/alert and 1 more hooks}
- advance: 15s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      operationState:
        phase: Failed
        message: 'one or more synchronization tasks completed unsuccessfully, reason: ...Bad_Name...'
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: setup, namespace: default}}
