apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A refresh that has nothing to tidy leaves the zero values in an Application's spec alone.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      settings.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}'
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/shop.git", path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {syncOptions: [PruneLast=true], retry: {limit: 0}}
- advance: 10m
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec: {syncPolicy: {retry: {limit: 0}}}
    status: {sync: {status: OutOfSync}}
