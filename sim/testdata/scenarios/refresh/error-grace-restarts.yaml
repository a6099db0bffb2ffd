apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A poll that reaches the repository ends the grace period for errors, so each short outage gets a new one.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      shop/all.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: shop}}'
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: shop}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}}
- advance: 30m
- never:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop, namespace: argocd}, status: {sync: {status: Unknown}}}
- fault: {kind: git-outage, for: 3m}
- fault: {kind: git-outage, after: 31m, for: 3m}
- fault: {kind: git-outage, after: 62m, for: 3m}
- fault: {kind: git-outage, after: 93m, for: 3m}
- fault: {kind: git-outage, after: 124m, for: 3m}
- fault: {kind: git-outage, after: 155m, for: 3m}
- advance: 3h
