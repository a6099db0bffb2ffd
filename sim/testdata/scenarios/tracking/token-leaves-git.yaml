apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A token Secret is a child of its ServiceAccount, so it is not pruned when it leaves git.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      robot.yaml: |
        {apiVersion: v1, kind: ServiceAccount, metadata: {name: robot, namespace: default}}
      token.yaml: |
        apiVersion: v1
        kind: Secret
        metadata: {name: token, annotations: {kubernetes.io/service-account.name: robot}}
        type: kubernetes.io/service-account-token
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
- commit:
    repo: https://git.example.com/shop.git
    files:
      token.yaml: null
- refresh: {app: shop}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {sync: {status: Synced}, resources: [{kind: ServiceAccount}]}
  - {apiVersion: v1, kind: Secret, metadata: {name: token, namespace: default}}
