apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Under server-side apply, a number where text belongs stops the comparison.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      p.yaml: |
        {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: main, image: web, env: [{name: PORT, value: '80'}]}]}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, syncOptions: [ServerSideApply=true]}
- advance: 5s
- commit:
    repo: https://git.example.com/shop.git
    files:
      p.yaml: |
        {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: main, image: web, env: [{name: PORT, value: 80}]}]}}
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
          ...error building typed value from config resource: .spec.containers[name="main"].env[name="PORT"].value:
          expected string, got &value.valueUnstructured{Value:80}
