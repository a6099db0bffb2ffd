apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: One app needs the other's CRD and never retries, so it depends on which syncs first.
profile: stock
steps:
- commit:
    repo: https://git.example.com/platform.git
    from: platform
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: operator, namespace: argocd}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/platform.git", path: operator}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, retry: {limit: 0}}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: widgets, namespace: argocd}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/platform.git", path: widgets}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, retry: {limit: 0}}
- eventually:
    within: 1m
    expect:
    - apiVersion: argoproj.io/v1alpha1
      kind: Application
      metadata: {name: widgets, namespace: argocd}
      status: {operationState: {phase: Succeeded}}
