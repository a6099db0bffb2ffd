apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: HookSucceeded deletes a hook only when the whole operation has succeeded.
profile: stock
steps:
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: web}
    spec: {image: 'web:1', readyAfter: 30s}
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
      setup.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: setup
          annotations: {argocd.argoproj.io/hook: PreSync, argocd.argoproj.io/hook-delete-policy: HookSucceeded}
        data: {v: '1'}
      smoke.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: smoke, annotations: {argocd.argoproj.io/hook: PostSync}}
        data: {v: '1'}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, retry: {limit: 0}}
- advance: 20s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: setup, namespace: default}}
- advance: 20s
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: setup, namespace: default}}
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {sync: {status: Synced}, health: {status: Healthy}, conditions: null}
