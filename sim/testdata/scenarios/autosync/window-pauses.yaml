apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A deny window pauses a running sync until a poll finds it closed.
profile: stock
steps:
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: AppProject
    metadata: {name: team, namespace: argocd}
    spec:
      sourceRepos: ['*']
      destinations: [{server: '*', namespace: '*'}]
      syncWindows: [{kind: deny, schedule: 1 12 * * *, duration: 10m, applications: ['*']}]
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: web}
    spec: {image: 'web:1', readyAfter: 90s}
- commit:
    repo: https://git.example.com/shop.git
    files:
      web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 1
          selector: {matchLabels: {app: web}}
          template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: 'web:1'}]}}
      a.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: a, annotations: {argocd.argoproj.io/sync-wave: '1'}}
        data: {v: '1'}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: team
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, retry: {limit: 0}}
- advance: 5m
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {operationState: {phase: Running, message: Sync operation blocked by sync window}}
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}}
- advance: 10m
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {sync: {status: Synced}, health: {status: Healthy}, conditions: null}
