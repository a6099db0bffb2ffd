apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A project must permit a hydrator's dry source as well as its sync source, and both must be complete.
profile: stock
steps:
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: AppProject
    metadata: {name: shop, namespace: argocd}
    spec:
      sourceRepos: ['https://git.example.com/shop.git']
      destinations: [{server: '*', namespace: '*'}]
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: forbidden, namespace: argocd}
    spec:
      project: shop
      sourceHydrator:
        drySource: {repoURL: 'https://git.example.com/dry.git', targetRevision: main, path: dry}
        syncSource: {repoURL: 'https://git.example.com/shop.git', targetBranch: 'main', path: app}
      destination: {name: in-cluster, namespace: default}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: incomplete, namespace: argocd}
    spec:
      project: shop
      sourceHydrator:
        drySource: {repoURL: 'https://git.example.com/shop.git', targetRevision: main, path: dry}
        syncSource: {repoURL: 'https://git.example.com/shop.git', targetBranch: '', path: app}
      destination: {name: in-cluster, namespace: default}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: forbidden, namespace: argocd}
    status:
      conditions:
      - type: InvalidSpecError
        message: application repo https://git.example.com/dry.git is not permitted in project 'shop'
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: incomplete, namespace: argocd}
    status:
      conditions:
      - type: InvalidSpecError
        message: spec.sourceHydrator.syncSource.targetBranch is required
