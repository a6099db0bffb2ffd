apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: An Application can be among its own manifests.
profile: strict
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      shop.yaml: |
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: shop, namespace: argocd}
        spec:
          project: default
          source: {repoURL: 'https://git.example.com/shop.git', path: .}
          destination: {name: in-cluster, namespace: default}
          syncPolicy: {automated: {selfHeal: true}}
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: '1'}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      sync: {status: Synced}
      health: {status: Healthy}
      conditions: null
      operationState: {phase: Succeeded}
    spec: {syncPolicy: {automated: {selfHeal: true}}}
- settle: 10m
