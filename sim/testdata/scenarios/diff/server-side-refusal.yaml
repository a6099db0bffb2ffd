apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A server-side diff turns a change that the server would refuse into a ComparisonError.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      app.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings}
        immutable: true
        data: {colour: blue}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd, annotations: {argocd.argoproj.io/compare-options: ServerSideDiff=true}}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/shop.git", path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}}
- advance: 20s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      sync: {status: Synced}
- commit:
    repo: https://git.example.com/shop.git
    files:
      app.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings}
        immutable: true
        data: {colour: red}
- refresh: {app: shop}
- advance: 20s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      sync: {status: Unknown}
      conditions:
      - type: ComparisonError
        message: '...error running server side apply in dryrun mode for resource ConfigMap/settings: ConfigMap "settings" is invalid: ...'
