apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A Kustomize version that is registered twice stops even an app of plain manifests.
profile: stock
steps:
- patch:
    resource: configmap/argocd-cm
    namespace: argocd
    merge: {data: {kustomize.path.v4: /bin/a, kustomize.version.v4: /bin/b}}
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, data: {v: '1'}}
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
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      sync: {status: Unknown}
      conditions:
      - type: ComparisonError
        message: 'Failed to load target state: failed to get Kustomize settings: ...found duplicate kustomize version: v4'
