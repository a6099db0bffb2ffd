apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A failed edit is reported with its own command, and an earlier edit repairs an empty patches key.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      app/kustomization.yaml: |
        resources: [a.yaml]
        commonAnnotations: {team: a}
        patches:
      app/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {}}
      empty/kustomization.yaml: ''
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: image, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: app, kustomize: {images: [web]}}
      destination: {name: in-cluster, namespace: default}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: annotation, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: app, kustomize: {commonAnnotations: {team: b}}}
      destination: {name: in-cluster, namespace: default}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: replicas, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: app, kustomize: {replicas: [{name: web, count: many}]}}
      destination: {name: in-cluster, namespace: default}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: repaired, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: app, kustomize: {namespace: default, patches: [{target: {kind: ConfigMap}, patch: '- {op: replace, path: /metadata/name, value: b}'}]}}
      destination: {name: in-cluster, namespace: default}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: empty, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: empty, kustomize: {patches: [{target: {kind: ConfigMap}, patch: '- {op: replace, path: /metadata/name, value: b}'}]}}
      destination: {name: in-cluster, namespace: default}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: image, namespace: argocd}
    status:
      conditions:
      - type: ComparisonError
        message: >-
          ...`kustomize edit set image web` failed exit status 1: Error: invalid format of image, use one of the following options:...
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: annotation, namespace: argocd}
    status:
      conditions:
      - type: ComparisonError
        message: >-
          ...`kustomize edit add annotation team:b` failed exit status 1: Error: annotation team already in kustomization file. Use --force to override.
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: replicas, namespace: argocd}
    status:
      conditions:
      - type: ComparisonError
        message: >-
          ...desc = expected integer value for count. Received: many
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: repaired, namespace: argocd}
    status: {conditions: null, sync: {status: OutOfSync}, resources: [{name: b}]}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: empty, namespace: argocd}
    status:
      conditions:
      - type: ComparisonError
        message: >-
          ...desc = expected kustomization.yaml to be type map[string]any, but got map[string]interface {}
