apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A resource customization of an unknown type makes an app Unknown with no condition, and fails a manual sync.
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
    merge: {data: {resource.customizations.helth.all: x}}
- refresh: {app: shop}
- advance: 10s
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
      operationState:
        phase: Error
        message: 'Failed to load resource overrides: resource customization type helth not supported'
- patch:
    resource: configmap/argocd-cm
    namespace: argocd
    merge: {data: {resource.customizations.helth.all: null}}
- refresh: {app: shop}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {sync: {status: Synced}, conditions: null}
