apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: While resource.inclusions is unreadable, a poll makes an app Unknown, and a manual sync succeeds without applying anything.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, data: {v: '1'}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {prune: true}, retry: {limit: 0}}
- advance: 10s
- patch:
    resource: configmap/argocd-cm
    namespace: argocd
    merge: {data: {resource.inclusions: 'kinds: [ConfigMap]'}}
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, data: {v: '2'}}
- advance: 6m
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      sync: {status: Unknown}
      health: {status: Unknown}
      resources: null
      conditions: null
- sync: {app: shop}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      operationState: {phase: Succeeded, message: successfully synced (no more tasks), syncResult: {resources: null}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, data: {v: '1'}}
