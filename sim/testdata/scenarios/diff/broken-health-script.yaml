apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A health script takes effect at once, and one that fails makes the Application Unknown.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      app.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings}
        data: {colour: blue}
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
- patch:
    resource: configmap/argocd-cm
    namespace: argocd
    merge:
      data:
        resource.customizations.health.ConfigMap: |
          return {status = obj.status.phase}
- refresh: {app: shop}
- advance: 20s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      health: {status: Unknown}
      conditions: [{type: ComparisonError, message: ...attempt to index a non-table object(nil) with key 'phase'...}]
- patch:
    resource: configmap/argocd-cm
    namespace: argocd
    merge:
      data:
        resource.customizations.health.ConfigMap: |
          return {status = obj.data.colour == "blue" and "Suspended" or "Healthy"}
- refresh: {app: shop}
- advance: 20s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      health: {status: Suspended}
      conditions: null
