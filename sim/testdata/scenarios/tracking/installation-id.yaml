apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: With an installationID, another installation's objects are not this one's to prune.
profile: stock
steps:
- patch:
    resource: configmap/argocd-cm
    namespace: argocd
    merge: {data: {installationID: blue}}
- apply: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: theirs, annotations: {argocd.argoproj.io/tracking-id: 'shop:/ConfigMap:default/theirs'}}
    data: {v: '1'}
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
      syncPolicy: {automated: {prune: true}, retry: {limit: 0}}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      sync: {status: Synced}
      health: {status: Healthy}
      conditions: null
      resources: [{name: a}]
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: theirs, namespace: default}}
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: a, namespace: default, annotations: {argocd.argoproj.io/installation-id: blue}}
