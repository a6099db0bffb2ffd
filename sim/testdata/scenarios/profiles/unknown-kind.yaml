apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Under strict an unknown kind is refused before anything is applied, unless its CRD comes in the same sync.
profile: strict
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: '1'}}
      w.yaml: |
        {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {size: 1}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, retry: {limit: 0}}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      health: {status: Degraded}
      conditions: [{type: SyncError, message: '...no matches for kind "Widget" in version "example.com/v1"'}]
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}}
- commit:
    repo: https://git.example.com/shop.git
    files:
      crd.yaml: |
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: widgets.example.com}
        spec:
          group: example.com
          scope: Namespaced
          names: {kind: Widget, plural: widgets}
          versions:
          - name: v1
            served: true
            storage: true
            schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
- refresh: {app: shop}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {sync: {status: Synced}, health: {status: Healthy}, conditions: null}
