apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A name beyond 63 characters fails as a label, unless the annotation does the tracking.
profile: stock
steps:
- patch:
    resource: configmap/argocd-cm
    namespace: argocd
    merge: {data: {application.resourceTrackingMethod: label}}
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: '1'}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      name: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa-and-more
      namespace: argocd
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, retry: {limit: 0}}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      name: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa-and-more
      namespace: argocd
    status: {operationState: {phase: Failed, message: '...must be no more than 63 ...'}}
- patch:
    resource: configmap/argocd-cm
    namespace: argocd
    merge: {data: {application.resourceTrackingMethod: annotation+label}}
- sync: {app: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa-and-more}
- advance: 5s
- expect:
  - apiVersion: v1
    kind: ConfigMap
    metadata:
      name: a
      namespace: default
      labels: {app.kubernetes.io/instance: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}
