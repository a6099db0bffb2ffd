apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: After many idle polls, the next one still finds the changes that start no refresh, in any namespace.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      shop/all.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: elsewhere, namespace: kube-public}}
        ---
        {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: shop}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: shop}
      destination: {name: in-cluster, namespace: default}
- advance: 30m
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop, namespace: argocd}, status: {health: {status: Missing}}}
- create: '{apiVersion: v1, kind: ConfigMap, metadata: {name: elsewhere, namespace: kube-public}}'
- advance: 30m
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop, namespace: argocd}, status: {health: {status: Healthy}}}
- delete: {resource: configmap/elsewhere, namespace: kube-public}
- advance: 30m
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop, namespace: argocd}, status: {health: {status: Missing}}}
- create: '{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: shop}}'
- advance: 30m
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop, namespace: argocd}, status: {health: {status: Healthy}}}
- patch: {resource: appproject/default, namespace: argocd, merge: {spec: {clusterResourceWhitelist: []}}}
- advance: 30m
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop, namespace: argocd}, status: {health: {status: Missing}}}
