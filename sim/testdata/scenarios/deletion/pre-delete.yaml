apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A PreDelete hook runs before anything goes; while it fails it is made again, with a DeletionError.
profile: stock
steps:
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: task}
    spec: {image: 'task:1', exitCode: 1}
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: '1'}}
      backup.yaml: |
        apiVersion: batch/v1
        kind: Job
        metadata: {name: backup, annotations: {argocd.argoproj.io/hook: PreDelete}}
        spec:
          backoffLimit: 0
          template: {spec: {restartPolicy: Never, containers: [{name: main, image: 'task:1'}]}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd, finalizers: [resources-finalizer.argocd.argoproj.io]}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, retry: {limit: 0}}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      name: shop
      namespace: argocd
      finalizers:
      - resources-finalizer.argocd.argoproj.io
      - pre-delete-finalizer.argocd.argoproj.io
      - pre-delete-finalizer.argocd.argoproj.io/cleanup
    status: {sync: {status: Synced}, health: {status: Healthy}, conditions: null}
- absent:
  - {apiVersion: batch/v1, kind: Job, metadata: {name: backup, namespace: default}}
- delete: {resource: application/shop, namespace: argocd}
- advance: 30s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      conditions:
      - type: DeletionError
        message: 'error executing pre-delete hooks: PreDelete hook(s) failed: default/backup'
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}}
- delete: {resource: podbehavior/task, namespace: default}
- advance: 30s
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}}
  - {apiVersion: batch/v1, kind: Job, metadata: {name: backup, namespace: default}}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
