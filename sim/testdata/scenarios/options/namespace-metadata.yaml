apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Changed namespace metadata makes the app OutOfSync until a sync applies it; the namespace stays untracked.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: '1'}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd, finalizers: [resources-finalizer.argocd.argoproj.io]}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: shop}
      syncPolicy:
        automated: {}
        syncOptions: [CreateNamespace=true]
        managedNamespaceMetadata: {labels: {team: red}}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {sync: {status: Synced}, health: {status: Healthy}, conditions: null}
- patch:
    resource: application/shop
    namespace: argocd
    merge: {spec: {syncPolicy: {automated: null, managedNamespaceMetadata: {labels: {team: blue}}}}}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {sync: {status: OutOfSync}}
- sync: {app: shop}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {sync: {status: Synced}, health: {status: Healthy}, conditions: null}
- delete: {resource: application/shop, namespace: argocd}
- advance: 10s
- absent:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
- expect:
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {team: blue}}}
