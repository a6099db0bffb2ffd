apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Prunes run in the reverse order of their waves, each waiting for the one before to go.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      keep.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: keep}, data: {v: '1'}}
      a.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: a, annotations: {argocd.argoproj.io/sync-wave: '1'}}
        data: {v: '1'}
      b.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: b, finalizers: [example.com/hold], annotations: {argocd.argoproj.io/sync-wave: '2'}}
        data: {v: '1'}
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
- commit: {repo: 'https://git.example.com/shop.git', files: {a.yaml: null, b.yaml: null}}
- refresh: {app: shop}
- advance: 20s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {operationState: {phase: Running, message: waiting for deletion of /ConfigMap/b}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}}
- patch: {resource: configmap/b, namespace: default, merge: {metadata: {finalizers: null}}}
- advance: 5s
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: default}}
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {sync: {status: Synced}, health: {status: Healthy}, conditions: null}
