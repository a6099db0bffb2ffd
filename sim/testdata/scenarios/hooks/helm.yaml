apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Helm's hooks map to phases, its weights to waves, and a test is never applied.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: '1'}}
      first.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: first
          annotations:
            helm.sh/hook: pre-install,pre-upgrade
            helm.sh/hook-weight: '-1'
            helm.sh/hook-delete-policy: hook-succeeded
        data: {v: '1'}
      last.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: last, annotations: {helm.sh/hook: post-upgrade}}
        data: {v: '1'}
      test.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: test, annotations: {helm.sh/hook: test}}
        data: {v: '1'}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, retry: {limit: 0}}
- advance: 1s
- expect:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: first, namespace: default, finalizers: [argocd.argoproj.io/hook-finalizer]}
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      sync: {status: Synced}
      health: {status: Healthy}
      conditions: null
      operationState:
        phase: Succeeded
        syncResult:
          resources:
          - {name: first, hookType: PreSync, message: first created}
          - {name: a}
          - {name: last, hookType: PostSync}
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: first, namespace: default}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: test, namespace: default}}
