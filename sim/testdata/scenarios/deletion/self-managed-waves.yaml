apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: An app that manages itself deletes only its highest wave, and then waits for its own deletion.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      self.yaml: |
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata:
          name: shop
          namespace: argocd
          finalizers: [resources-finalizer.argocd.argoproj.io]
        spec:
          project: default
          source: {repoURL: 'https://git.example.com/shop.git', path: .}
          destination: {name: in-cluster, namespace: default}
          syncPolicy: {automated: {prune: true}, retry: {limit: 0}}
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, data: {v: '1'}}
      b.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: b, annotations: {argocd.argoproj.io/sync-wave: '1'}, namespace: default}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      name: shop
      namespace: argocd
      finalizers: [resources-finalizer.argocd.argoproj.io]
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {prune: true}, retry: {limit: 0}}
- advance: 10s
- delete: {resource: application/shop, namespace: argocd}
- advance: 10m
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, data: {v: '1'}}
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: default}}
