apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: With several sources, manifest-generate-paths applies to each, and to the values that a chart takes from a ref.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      chart/Chart.yaml: |
        {apiVersion: v2, name: shop, version: 1.0.0}
      chart/templates/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, data: {v: '{{ .Values.v }}'}}
      env/values.yaml: |
        v: 1
      plain/b.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: default}, data: {v: '1'}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      name: shop
      namespace: argocd
      annotations: {argocd.argoproj.io/manifest-generate-paths: '.'}
    spec:
      project: default
      sources:
      - {repoURL: 'https://git.example.com/shop.git', path: chart, helm: {valueFiles: [$values/env/values.yaml]}}
      - {repoURL: 'https://git.example.com/shop.git', ref: values}
      - {repoURL: 'https://git.example.com/shop.git', path: plain}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {prune: true}, retry: {limit: 0}}
- advance: 10s
- commit:
    repo: https://git.example.com/shop.git
    files:
      env/values.yaml: |
        v: 2
      plain/b.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: default}, data: {v: '2'}}
- refresh: {app: shop}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {sync: {status: Synced}, conditions: null}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, data: {v: '1'}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: default}, data: {v: '2'}}
- commit:
    repo: https://git.example.com/shop.git
    files:
      chart/README.md: |
        text
- refresh: {app: shop}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {sync: {status: Synced}, conditions: null}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, data: {v: '2'}}
