apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A forced replace that must wait for the old object still ends as a replace.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      p.yaml: |
        apiVersion: v1
        kind: Pod
        metadata: {name: p, annotations: {argocd.argoproj.io/sync-options: 'Force=true,Replace=true'}}
        spec: {containers: [{name: main, image: 'web:1'}]}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, retry: {limit: 0}}
- advance: 5s
- commit:
    repo: https://git.example.com/shop.git
    files:
      p.yaml: |
        apiVersion: v1
        kind: Pod
        metadata: {name: p, annotations: {argocd.argoproj.io/sync-options: 'Force=true,Replace=true'}}
        spec: {containers: [{name: main, image: 'web:2'}]}
- refresh: {app: shop}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      sync: {status: Synced}
      operationState:
        phase: Succeeded
        syncResult: {resources: [{message: "pod \"p\" deleted from default namespace\npod/p replaced"}]}
