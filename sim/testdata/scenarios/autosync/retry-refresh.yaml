apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: With retry.refresh a retry takes the newest commit.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: Bad_Name}, data: {v: '1'}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, retry: {limit: -1, refresh: true}}
- advance: 2s
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: '1'}}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      sync: {status: Synced}
      health: {status: Healthy}
      conditions: null
      operationState: {phase: Succeeded, retryCount: 1}
