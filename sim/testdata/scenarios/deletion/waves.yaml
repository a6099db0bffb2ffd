apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Objects go highest wave first, and one that is terminating holds the next wave up.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: '1'}}
      b.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: b, finalizers: [example.com/hold], annotations: {argocd.argoproj.io/sync-wave: '1'}}
        data: {v: '1'}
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
      kept.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}
        data: {v: '1'}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd, finalizers: [resources-finalizer.argocd.argoproj.io]}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, retry: {limit: 0}}
- advance: 10s
- delete: {resource: application/shop, namespace: argocd}
- advance: 20s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}}
- patch: {resource: configmap/b, namespace: default, merge: {metadata: {finalizers: null}}}
- advance: 5s
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: kept, namespace: default}}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: widgets.example.com}
