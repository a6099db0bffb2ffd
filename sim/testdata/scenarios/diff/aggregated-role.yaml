apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: An aggregated ClusterRole with empty rules drifts until the compare option forgives it.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      app.yaml: |
        apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata: {name: watchers}
        aggregationRule: {clusterRoleSelectors: [{matchLabels: {watchers: "true"}}]}
        rules: []
        ---
        apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata: {name: watch-pods, labels: {watchers: "true"}}
        rules: [{apiGroups: [""], resources: [pods], verbs: [watch]}]
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/shop.git", path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}}
- advance: 20s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      sync: {status: OutOfSync}
- patch:
    resource: configmap/argocd-cm
    namespace: argocd
    merge:
      data:
        resource.compareoptions: |
          ignoreAggregatedRoles: true
- refresh: {app: shop}
- advance: 20s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      sync: {status: Synced}
