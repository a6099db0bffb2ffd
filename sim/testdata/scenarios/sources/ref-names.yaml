apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A branch or tag is known by its full or its shortest name, and not as heads/NAME or tags/NAME.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    tag: one
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: full, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: ., targetRevision: refs/tags/one}
      destination: {name: in-cluster, namespace: default}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: branch, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: ., targetRevision: heads/main}
      destination: {name: in-cluster, namespace: default}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: tag, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: ., targetRevision: tags/one}
      destination: {name: in-cluster, namespace: default}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: full, namespace: argocd}
    status: {conditions: null, sync: {status: OutOfSync}, resources: [{name: a}]}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: branch, namespace: argocd}
    status:
      conditions:
      - type: ComparisonError
        message: >-
          ...unable to resolve 'heads/main' to a commit SHA
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: tag, namespace: argocd}
    status:
      conditions:
      - type: ComparisonError
        message: >-
          ...unable to resolve 'tags/one' to a commit SHA
