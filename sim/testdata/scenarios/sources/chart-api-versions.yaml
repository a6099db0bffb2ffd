apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Helm renders only charts whose apiVersion is v1 or v2.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      three/Chart.yaml: |
        {apiVersion: v3, name: demo, version: 1.0.0}
      other/Chart.yaml: |
        {apiVersion: apps/v1, name: demo, version: 1.0.0}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: three, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: three}
      destination: {name: in-cluster, namespace: default}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: other, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: other}
      destination: {name: in-cluster, namespace: default}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: three, namespace: argocd}
    status:
      conditions:
      - type: ComparisonError
        message: >-
          ...Error: invalid chart apiVersion
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: other, namespace: argocd}
    status:
      conditions:
      - type: ComparisonError
        message: >-
          ...Error: unsupported chart version
