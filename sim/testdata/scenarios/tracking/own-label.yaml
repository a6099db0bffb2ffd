apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Label tracking works with a label of the user's choosing.
profile: stock
steps:
- patch:
    resource: configmap/argocd-cm
    namespace: argocd
    merge:
      data: {application.resourceTrackingMethod: label, application.instanceLabelKey: example.com/app}
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: '1'}}
      b.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: b}, data: {v: '1'}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {prune: true}, retry: {limit: 0}}
- advance: 5s
- commit: {repo: 'https://git.example.com/shop.git', files: {b.yaml: null}}
- refresh: {app: shop}
- advance: 5s
- expect:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: a, namespace: default, labels: {example.com/app: shop}}
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: default}}
