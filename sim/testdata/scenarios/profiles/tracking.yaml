apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Under strict objects get the instance label too, and a key in argocd-cm wins over the profile.
profile: strict
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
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
      syncPolicy: {automated: {}, retry: {limit: 0}}
- advance: 5s
- expect:
  - apiVersion: v1
    kind: ConfigMap
    metadata:
      name: a
      namespace: default
      labels: {app.kubernetes.io/instance: shop}
      annotations: {argocd.argoproj.io/tracking-id: 'shop:/ConfigMap:default/a'}
- patch:
    resource: configmap/argocd-cm
    namespace: argocd
    merge: {data: {application.resourceTrackingMethod: annotation}}
- commit:
    repo: https://git.example.com/shop.git
    files:
      b.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: b}, data: {v: '1'}}
- refresh: {app: shop}
- advance: 5s
- expect:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: b, namespace: default, labels: null}
