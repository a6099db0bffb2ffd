apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: kustomize.buildOptions is read as kustomize build reads its command line.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      app/kustomization.yaml: |
        resources: [a.yaml]
      app/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {}}
- patch:
    resource: configmap/argocd-cm
    namespace: argocd
    merge: {data: {kustomize.buildOptions: '--enable-exec --helm-command helm --load-restrictor='}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: app}
      destination: {name: in-cluster, namespace: default}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {conditions: null, sync: {status: OutOfSync}, resources: [{name: a}]}
- patch:
    resource: configmap/argocd-cm
    namespace: argocd
    merge: {data: {kustomize.buildOptions: '--enable-helm true'}}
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
          ...Error: specify one path to kustomization.yaml
- patch:
    resource: configmap/argocd-cm
    namespace: argocd
    merge: {data: {kustomize.buildOptions: '--reorder fifo'}}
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
          ...Error: illegal flag value --reorder fifo; legal values: [legacy none]
- patch:
    resource: configmap/argocd-cm
    namespace: argocd
    merge: {data: {kustomize.buildOptions: '-o all.yaml'}}
- refresh: {app: shop}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {conditions: null, sync: {status: Synced}, resources: null}
