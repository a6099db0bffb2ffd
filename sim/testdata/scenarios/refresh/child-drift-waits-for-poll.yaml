apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A change to an object in git that has an inferred owner starts no comparison, so selfHeal waits for a poll.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      robot.yaml: |
        {apiVersion: v1, kind: ServiceAccount, metadata: {name: robot, namespace: default}}
      token.yaml: |
        apiVersion: v1
        kind: Secret
        metadata: {name: token, labels: {team: a}, annotations: {kubernetes.io/service-account.name: robot}}
        type: kubernetes.io/service-account-token
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {selfHeal: true}}
- advance: 10s
- patch: {resource: secret/token, namespace: default, merge: {metadata: {labels: {team: b}}}}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {sync: {status: Synced}, conditions: null}
  - {apiVersion: v1, kind: Secret, metadata: {name: token, labels: {team: b}, namespace: default}}
- advance: 6m
- expect:
  - {apiVersion: v1, kind: Secret, metadata: {name: token, labels: {team: a}, namespace: default}}
