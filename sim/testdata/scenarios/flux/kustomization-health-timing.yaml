apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Health is checked in every pass, at once and then every 5 s, for the interval less 30 s. A Kustomization does not wait for itself.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      app/web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec: {containers: [{name: main, image: "slow"}]}
      stuck/web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: stuck}
        spec:
          selector: {matchLabels: {app: stuck}}
          template:
            metadata: {labels: {app: stuck}}
            spec: {containers: [{name: main, image: "stuck"}]}
      root/root.yaml: |
        apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: {name: root}
        spec: {interval: 10m, sourceRef: {kind: GitRepository, name: shop}, path: root, targetNamespace: default, prune: true, wait: true}
- include: include/shop-repository.yaml
- apply: |
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: app
      targetNamespace: default
      prune: true
      wait: true
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: stuck}
    spec:
      sourceRef: {kind: GitRepository, name: shop}
      path: stuck
      targetNamespace: default
      prune: true
      interval: 70s
      wait: true
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: root}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: root
      targetNamespace: default
      prune: true
      wait: true
# The pod is ready at 43 s, between two polls.
- advance: 45s
- expect:
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, status: {availableReplicas: 1}}
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions: {contains: [{type: Healthy, status: Unknown}]}
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: stuck}
    status:
      conditions:
        contains:
        - {type: Ready, status: "False", message: "health check failed after 40...: timeout waiting for: ..."}
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: root}
    status:
      conditions: {contains: [{type: Ready, status: "True"}]}
- advance: 3s
- expect:
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {kind: Kustomization, name: app}
    reason: Progressing
    message: Health check passed in 4...
# A check that passes again has no Event, although the pass has one.
- never:
  - {apiVersion: v1, kind: Event, metadata: {namespace: default}, involvedObject: {kind: Kustomization, name: app}, message: Health check passed in 0s}
- reconcile: {resource: kustomization/app}
- advance: 1s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions: {contains: [{type: Healthy, status: "True"}]}
      history: [{totalReconciliations: 2}]
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {kind: Kustomization, name: app}
    reason: ReconciliationSucceeded
    message: Reconciliation finished in ...ms, next run in 10m0s
- apply: |
    {apiVersion: gitopsim.dev/v1alpha1, kind: PodBehavior, metadata: {name: slow}, spec: {image: slow, neverReady: true}}
- advance: 11m
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
        contains:
        - {type: Ready, status: Unknown}
        - {type: Healthy, status: Unknown}
