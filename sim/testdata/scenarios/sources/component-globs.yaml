apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A glob of components skips hidden folders, must match something, and is dropped by ignoreMissingComponents.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      app/kustomization.yaml: |
        resources: [a.yaml]
      app/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {}}
      parts/one/kustomization.yaml: |
        {apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, resources: [a.yaml]}
      parts/one/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: one}, data: {}}
      parts/.hidden/kustomization.yaml: |
        {apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, resources: [a.yaml]}
      parts/.hidden/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: hidden}, data: {}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: glob, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: app, kustomize: {components: ['../parts/*']}}
      destination: {name: in-cluster, namespace: default}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: ignored, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: app, kustomize: {components: ['../parts/*'], ignoreMissingComponents: true}}
      destination: {name: in-cluster, namespace: default}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: unmatched, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: app, kustomize: {components: ['../gone/*']}}
      destination: {name: in-cluster, namespace: default}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: glob, namespace: argocd}
    status: {conditions: null, sync: {status: OutOfSync}, resources: [{name: a}, {name: one}]}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: ignored, namespace: argocd}
    status: {conditions: null, sync: {status: OutOfSync}, resources: [{name: a}]}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: unmatched, namespace: argocd}
    status:
      conditions:
      - type: ComparisonError
        message: >-
          ...`kustomize edit add component ../gone/*` failed exit status 1: Error: ../gone/* has no match: ...
- commit:
    repo: https://git.example.com/shop.git
    files:
      parts/two/kustomization.yaml: |
        {apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, resources: [a.yaml]}
      parts/two/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: two}, data: {}}
- refresh: {app: glob}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: glob, namespace: argocd}
    status: {conditions: null, sync: {status: OutOfSync}, resources: [{name: a}, {name: one}, {name: two}]}
