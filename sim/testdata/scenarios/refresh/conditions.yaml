apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Excluded kinds are left out with a warning, and a manifest needs a namespace from somewhere.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: '1'}}
      lock.yaml: |
        {apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: lock}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, retry: {limit: 0}}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      sync: {status: Synced}
      resources: [{name: a}]
      conditions:
      - type: ExcludedResourceWarning
        message: Resource coordination.k8s.io/Lease lock is excluded in the settings
- commit: {repo: 'https://git.example.com/shop.git', files: {lock.yaml: null}}
- patch:
    resource: application/shop
    namespace: argocd
    merge: {spec: {destination: {namespace: null}}}
- refresh: {app: shop}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      conditions:
      - {type: InvalidSpecError, message: 'Namespace for a /v1, Kind=ConfigMap is missing.'}
      - {type: SyncError}
      operationState: {phase: Error, message: 'InvalidSpecError: Namespace for a...'}
