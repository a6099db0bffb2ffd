apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: After a move to server-side apply, a key that leaves git still leaves the cluster.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      app.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings}
        data: {kept: a, dropped: a}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/shop.git", path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}}
- advance: 20s
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/shop.git", path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, syncOptions: [ServerSideApply=true]}
- commit:
    repo: https://git.example.com/shop.git
    files:
      app.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings}
        data: {kept: b}
- refresh: {app: shop}
- advance: 20s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      sync: {status: Synced}
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {kept: b, dropped: null}}
- commit:
    repo: https://git.example.com/shop.git
    files:
      app.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings}
        data: {other: a}
- refresh: {app: shop}
- advance: 20s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      sync: {status: Synced}
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {kept: null, other: a}}
