apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Cleanup removes only the delete hooks whose policy matches.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: '1'}}
      alert.yaml: |
        apiVersion: batch/v1
        kind: Job
        metadata:
          name: alert
          annotations: {argocd.argoproj.io/hook: PostDelete, argocd.argoproj.io/hook-delete-policy: HookSucceeded}
        spec:
          backoffLimit: 0
          template: {spec: {restartPolicy: Never, containers: [{name: main, image: 'task:1'}]}}
      report.yaml: |
        apiVersion: batch/v1
        kind: Job
        metadata: {name: report, annotations: {argocd.argoproj.io/hook: PostDelete}}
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
- delete: {resource: application/shop, namespace: argocd}
- advance: 30s
- absent:
  - {apiVersion: batch/v1, kind: Job, metadata: {name: alert, namespace: default}}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
- expect:
  - {apiVersion: batch/v1, kind: Job, metadata: {name: report, namespace: default}}
