apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: preserveResourcesOnDeletion spares resources, and create-update spares Applications only behind a finalizer.
profile: stock
steps:
- commit:
    repo: https://git.example.com/fleet.git
    files:
      dev/map.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: dev}, data: {colour: blue}}'
      prod/map.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: prod}, data: {colour: blue}}'
      lab/map.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: lab}, data: {colour: blue}}'
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: preserving, namespace: argocd}
    spec:
      syncPolicy: {preserveResourcesOnDeletion: true}
      generators:
      - list: {elements: [{env: dev}]}
      template:
        metadata: {name: '{{env}}'}
        spec:
          project: default
          source: {repoURL: "https://git.example.com/fleet.git", path: '{{env}}'}
          destination: {name: in-cluster, namespace: default}
          syncPolicy: {automated: {prune: true}}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: held, namespace: argocd, finalizers: [resources-finalizer.argocd.argoproj.io]}
    spec:
      syncPolicy: {applicationsSync: create-update}
      generators:
      - list: {elements: [{env: prod}]}
      template:
        metadata: {name: '{{env}}'}
        spec:
          project: default
          source: {repoURL: "https://git.example.com/fleet.git", path: '{{env}}'}
          destination: {name: in-cluster, namespace: default}
          syncPolicy: {automated: {prune: true}}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: unheld, namespace: argocd}
    spec:
      syncPolicy: {applicationsSync: create-update}
      generators:
      - list: {elements: [{env: lab}]}
      template:
        metadata: {name: '{{env}}'}
        spec:
          project: default
          source: {repoURL: "https://git.example.com/fleet.git", path: '{{env}}'}
          destination: {name: in-cluster, namespace: default}
          syncPolicy: {automated: {prune: true}}
- advance: 10s
- delete: {resource: appset/preserving, namespace: argocd}
- delete: {resource: appset/held, namespace: argocd}
- delete: {resource: appset/unheld, namespace: argocd}
- advance: 10s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: dev, namespace: default}}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: prod, namespace: argocd, ownerReferences: null}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: prod, namespace: default}}
- absent:
  - {apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: held, namespace: argocd}}
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: dev, namespace: argocd}}
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: lab, namespace: argocd}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: lab, namespace: default}}
