apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A changed roleRef is recreated by a client-side sync, and refused by a server-side one.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      app.yaml: |
        apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata: {name: web}
        subjects: [{kind: ServiceAccount, name: web}]
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/shop.git", path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, retry: {limit: 0}}
- advance: 20s
- commit:
    repo: https://git.example.com/shop.git
    files:
      app.yaml: |
        apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata: {name: web}
        subjects: [{kind: ServiceAccount, name: web}]
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
- refresh: {app: shop}
- advance: 20s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      sync: {status: Synced}
      operationState:
        syncResult: {resources: [{message: ...reconciliation required recreate...}]}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/shop.git", path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, syncOptions: [ServerSideApply=true], retry: {limit: 0}}
- commit:
    repo: https://git.example.com/shop.git
    files:
      app.yaml: |
        apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata: {name: web}
        subjects: [{kind: ServiceAccount, name: web}]
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: admin}
- refresh: {app: shop}
- advance: 20s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      sync: {status: OutOfSync}
      operationState: {phase: Failed, message: '...RoleBinding.rbac.authorization.k8s.io "web" is invalid: roleRef: ...: cannot change roleRef'}
