apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: The status of a healed Application has the fields that Argo CD writes.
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
          replicas: 1
          selector: {matchLabels: {app: web}}
          template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: 'web:1'}]}}
      migrate.yaml: |
        apiVersion: batch/v1
        kind: Job
        metadata: {name: migrate, annotations: {argocd.argoproj.io/hook: PreSync}}
        spec:
          backoffLimit: 0
          template: {spec: {restartPolicy: Never, containers: [{name: main, image: 'task:1'}]}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {prune: true, selfHeal: true}}
- advance: 20s
- scale: {resource: deployment/web, namespace: default, replicas: 2}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      controllerNamespace: argocd
      resourceHealthSource: appTree
      sourceType: Directory
      reconciledAt: '2026-01-01T12:00:20Z'
      health: {status: Healthy, lastTransitionTime: '...'}
      history:
      - id: 0
        deployStartedAt: '2026-01-01T12:00:00Z'
        deployedAt: '...'
        initiatedBy: {automated: true}
        revision: '...'
        source: {path: .}
      operationState:
        phase: Succeeded
        startedAt: '2026-01-01T12:00:20Z'
        finishedAt: '2026-01-01T12:00:20Z'
        operation:
          retry: {limit: 5}
          sync:
            autoHealAttemptsCount: 1
            prune: true
            source: {path: .}
            resources:
            - {group: apps, kind: Deployment, name: web}
            - {group: batch, kind: Job, name: migrate}
        syncResult:
          source: {path: .}
          resources:
          - group: apps
            version: v1
            kind: Deployment
            namespace: default
            name: web
            hookPhase: Running
            images: ['web:1']
            status: Synced
            syncPhase: Sync
      resources:
      - group: apps
        version: v1
        kind: Deployment
        namespace: default
        name: web
        status: Synced
        health: null
      - {kind: Job, hook: true, requiresPruning: true, status: null}
      summary: {images: ['task:1', 'web:1']}
      sync: {status: Synced, comparedTo: {destination: {name: in-cluster}, source: {path: .}}}
