apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Under strict the next wave waits until a child Application is Synced and Healthy.
profile: strict
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      front/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: '1'}}
      reports/b.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: b}, data: {v: '1'}}
      apps/front.yaml: |
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: front, namespace: argocd, annotations: {argocd.argoproj.io/sync-wave: '0'}}
        spec:
          project: default
          source: {repoURL: 'https://git.example.com/shop.git', path: front, targetRevision: stable}
          destination: {name: in-cluster, namespace: default}
          syncPolicy: {automated: {}}
      apps/reports.yaml: |
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: reports, namespace: argocd, annotations: {argocd.argoproj.io/sync-wave: '1'}}
        spec:
          project: default
          source: {repoURL: 'https://git.example.com/shop.git', path: reports}
          destination: {name: in-cluster, namespace: default}
          syncPolicy: {automated: {}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: apps}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, retry: {limit: 0}}
- advance: 60s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      health: {status: Progressing}
      operationState: {phase: Running, message: waiting for healthy state of argoproj.io/Application/front}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: front, namespace: argocd}
    status:
      sync: {status: Unknown}
      conditions:
      - type: ComparisonError
        message: '...unknown revision: unable to resolve ''stable'' to a commit SHA'
- absent:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: reports, namespace: argocd}
- patch:
    resource: application/front
    namespace: argocd
    merge: {spec: {source: {targetRevision: HEAD}}}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {operationState: {phase: Succeeded}}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: reports, namespace: argocd}
    status: {sync: {status: Synced}, health: {status: Healthy}, conditions: null}
