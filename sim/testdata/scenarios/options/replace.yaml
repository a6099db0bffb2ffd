apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Replace=true beats server-side apply, drops what was added by hand, and only updates a Namespace.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: '1'}}
      ns.yaml: |
        {apiVersion: v1, kind: Namespace, metadata: {name: extra}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy:
        automated: {prune: true}
        retry: {limit: 0}
        syncOptions: [Replace=true, ServerSideApply=true]
- advance: 5s
- patch: {resource: configmap/a, namespace: default, merge: {data: {added: x}}}
- sync: {app: shop}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      operationState:
        phase: Succeeded
        syncResult: {resources: [{message: Namespace/extra updated}, {message: configmap/a replaced}]}
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: a, namespace: default}
    data: {added: null}
