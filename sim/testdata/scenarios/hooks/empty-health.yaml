apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A hook whose Lua check returns no status counts as finished, unlike an ordinary object.
profile: stock
steps:
- patch:
    resource: configmap/argocd-cm
    namespace: argocd
    merge: {data: {resource.customizations.health.Secret: 'return {}'}}
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, data: {v: '1'}}
      hook.yaml: |
        {apiVersion: v1, kind: Secret, metadata: {name: hook, annotations: {argocd.argoproj.io/hook: PreSync}, namespace: default}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {prune: true}, retry: {limit: 0}}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {operationState: {phase: Succeeded}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, data: {v: '1'}}
