apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A cluster-scoped object's id holds the destination namespace; a CRD has no id, and so is never pruned.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: '1'}}
      ns.yaml: |
        {apiVersion: v1, kind: Namespace, metadata: {name: extra}}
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
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {prune: true}, retry: {limit: 0}}
- advance: 5s
- expect:
  - apiVersion: v1
    kind: Namespace
    metadata: {name: extra, annotations: {argocd.argoproj.io/tracking-id: 'shop:/Namespace:default/extra'}}
- commit: {repo: 'https://git.example.com/shop.git', files: {ns.yaml: null, crd.yaml: null}}
- refresh: {app: shop}
- advance: 30s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {sync: {status: Synced}, health: {status: Healthy}, conditions: null}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: widgets.example.com}
- absent:
  - {apiVersion: v1, kind: Namespace, metadata: {name: extra}}
