apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A chart's faults are reported with the command that Argo CD would have run.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      chart/values.yaml: |
        size: large
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: chart, helm: {valueFiles: [values.yaml]}}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, retry: {limit: 0}}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      conditions:
      - type: ComparisonError
        message: >-
          ...Error: unable to detect chart at <path to cached source>/chart/Chart.yaml: open ...: no such file or directory
- commit:
    repo: https://git.example.com/shop.git
    files:
      chart/Chart.yaml: |
        {apiVersion: v2, name: shop, version: 1.0.0}
      chart/values.schema.json: |
        {"properties": {"size": {"type": "integer"}}}
- refresh: {app: shop}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      conditions:
      - type: ComparisonError
        message: >-
          ...failed to execute helm template command: failed running helm: `helm template . --name-template shop --namespace default
          --kube-version ... --values <path to cached source>/chart/values.yaml <api versions removed> --include-crds`
          failed exit status 1: Error: values don't meet ... got string, want integer
