apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A new commit waits for the running health check, and a parent waits for its failing child until its own timeout.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      parent/child.yaml: |
        apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: {name: child, namespace: default}
        spec:
          interval: 10m
          sourceRef: {kind: GitRepository, name: shop}
          path: child
          prune: true
          wait: true
          timeout: 2m
      child/web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web, namespace: default}
        spec:
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec: {containers: [{name: main, image: "registry.test/web:1"}]}
- apply: |
    {apiVersion: gitopsim.dev/v1alpha1, kind: PodBehavior, metadata: {name: bad}, spec: {image: "*/web:1", neverReady: true}}
    ---
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: shop}
    spec: {interval: 1h, url: "https://git.example.com/shop.git", ref: {branch: main}}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: parent}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: parent
      prune: true
      wait: true
      timeout: 1m
- advance: 10s
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      child/web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web, namespace: default}
        spec:
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec: {containers: [{name: main, image: "registry.test/web:2"}]}
- advance: 55s
- expect:
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {kind: Kustomization, name: parent}
    type: Warning
    reason: HealthCheckFailed
    message: "health check failed after 1m0...: timeout waiting for: [Kustomization/default/child status: 'InProgress']"
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, generation: 1}}
- advance: 70s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: child}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'True'}
      history:
      - {lastReconciledStatus: ReconciliationSucceeded}
      - {lastReconciledStatus: HealthCheckFailed}
