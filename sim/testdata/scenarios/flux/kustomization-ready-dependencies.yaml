apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A dependency may be in another namespace, and without health checks it is Ready once applied. A readyExpr can accept one that has failed.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      base/web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec: {containers: [{name: main, image: "stuck"}]}
      app/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: app}}
      rescue/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: rescue}}
- include: include/shop-repository.yaml
- apply: |
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: base, namespace: flux-system}
    spec:
      interval: 10m
      path: base
      targetNamespace: default
      prune: true
      sourceRef: {kind: GitRepository, name: shop, namespace: default}
- advance: 2s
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
      dependsOn: [{name: base, namespace: flux-system}]
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: rescue}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: rescue
      targetNamespace: default
      prune: true
      dependsOn:
      - {name: base, namespace: flux-system, readyExpr: "dep.status.history[0].lastReconciledStatus == 'HealthCheckFailed'"}
- advance: 2s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions: {contains: [{type: Ready, status: "True"}]}
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: rescue}
    status:
      conditions: {contains: [{type: Ready, reason: DependencyNotReady}]}
# A dependency that is Ready has to observe its new generation first.
- patch: {resource: kustomization/base, namespace: flux-system, merge: {spec: {interval: 20m}}}
- reconcile: {resource: kustomization/app}
- advance: 2s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions: {contains: [{type: Ready, reason: DependencyNotReady}]}
- advance: 30s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions: {contains: [{type: Ready, status: "True"}]}
# The history has the newest outcome first.
- patch: {resource: kustomization/base, namespace: flux-system, merge: {spec: {wait: true, timeout: 30s}}}
- advance: 1m
- reconcile: {resource: kustomization/app}
- advance: 2s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
      - {type: Ready, status: "False", reason: DependencyNotReady, message: "dependency 'flux-system/base' is not ready"}
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: rescue}
    status:
      conditions: {contains: [{type: Ready, status: "True"}]}
