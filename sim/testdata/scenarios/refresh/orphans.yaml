apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A project can warn of objects in the destination that no Application owns.
profile: stock
steps:
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: AppProject
    metadata: {name: team, namespace: argocd}
    spec:
      sourceRepos: ['*']
      destinations: [{server: '*', namespace: '*'}]
      orphanedResources: {warn: true, ignore: [{kind: Secret}]}
- apply: |
    {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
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
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: team
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: shop}
      syncPolicy: {automated: {}, retry: {limit: 0}}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {sync: {status: Synced}, health: {status: Healthy}, conditions: null}
- apply: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: stray, namespace: shop}
    data: {v: '1'}
    ---
    {apiVersion: v1, kind: Secret, metadata: {name: ignored, namespace: shop}}
- advance: 1s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {conditions: [{type: OrphanedResourceWarning, message: Application has 1 orphaned resources}]}
- delete: {resource: configmap/stray, namespace: shop}
- advance: 1s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {sync: {status: Synced}, health: {status: Healthy}, conditions: null}
