apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A failure before pruning prunes nothing. The first three steps add no Reconciling, and every later failure is a Warning.
with: [flux]
steps:
- apply: |
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: app
      targetNamespace: default
  fails: '... spec.prune: Required value...'
- commit:
    repo: https://git.example.com/shop.git
    files:
      app/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: old}}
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
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: lost}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: lost
      targetNamespace: default
      prune: true
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: invalid}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      targetNamespace: default
      prune: true
      path: app
      healthCheckExprs: [{apiVersion: v1, kind: ConfigMap, current: "data.("}]
- advance: 2s
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      app/a.yaml: null
      app/b.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: Not_A_Name}}
- advance: 2s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
      - {type: Ready, status: "False", reason: ReconciliationFailed}
      - {type: Reconciling, reason: ProgressingWithRetry, message: Detecting drift ...}
      inventory: {entries: [{id: default_old__ConfigMap}]}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: old}}
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {kind: Kustomization, name: lost}
    type: Warning
    reason: ArtifactFailed
    message: "kustomization path not found: ..."
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: lost}
    status:
      history: null
# A Reconciling condition from an earlier failure stays when an earlier step fails.
- patch: {resource: kustomization/app, merge: {spec: {dependsOn: [{name: absent}]}}}
- advance: 2s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
      - {type: Ready, status: "False", reason: DependencyNotReady}
      - {type: Reconciling, reason: ProgressingWithRetry, message: Detecting drift ...}
      observedGeneration: 1
# An invalid expression is not tried again. Its two Events are those of its creation and of the commit.
- advance: 30m
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: invalid}
    status:
      conditions:
      - {type: Ready, status: "False", reason: InvalidCELExpression}
      - {type: Stalled, status: "True", reason: InvalidCELExpression}
      observedGeneration: 1
- never:
  - {apiVersion: v1, kind: Event, metadata: {namespace: default}, involvedObject: {kind: Kustomization, name: invalid}, count: '>2'}
