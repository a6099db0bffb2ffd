apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Each fault shows while it lasts, and the app recovers from it.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 3
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec: {containers: [{name: main, image: "web:1"}]}
- fault: {kind: git-outage, for: 10s}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/shop.git", path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {selfHeal: true}}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      conditions: [{type: ComparisonError, message: '...connection refused...'}]
- eventually: &whole
    within: 10m
    expect:
    - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 3}, status: {readyReplicas: 3}}

- fault: {kind: pod-kill}
- advance: 1s
- expect: &short
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, status: {readyReplicas: '<3'}}
- eventually: *whole

- fault: {kind: node-loss, for: 2m}
- eventually: {within: 2m, expect: *short}
- eventually: *whole

- fault: {kind: reconciler-restart, for: 1m}
- scale: {resource: deployment/web, replicas: 1}
- advance: 50s
- expect: *short
- eventually: *whole

- fault: {kind: api-errors}
- fault: {kind: conflicts}
- scale: {resource: deployment/web, replicas: 9}
- never:
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, status: {availableReplicas: '<3'}}
- settle: 1h
- eventually: *whole
