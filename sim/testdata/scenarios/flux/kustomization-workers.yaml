apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Four Kustomizations that wait for health occupy every worker, so a fifth starts only when one of them ends.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      app/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
      empty/.keep: ""
- include: include/shop-repository.yaml
- apply: |
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: a}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      targetNamespace: default
      prune: true
      path: empty
      timeout: 30s
      healthChecks: [{kind: Deployment, name: absent, namespace: default}]
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: b}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      targetNamespace: default
      prune: true
      path: empty
      healthChecks: [{kind: Deployment, name: absent, namespace: default}]
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: c}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      targetNamespace: default
      prune: true
      path: empty
      healthChecks: [{kind: Deployment, name: absent, namespace: default}]
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: d}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      targetNamespace: default
      prune: true
      path: empty
      healthChecks: [{kind: Deployment, name: absent, namespace: default}]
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
- advance: 27s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata:
      name: app
      finalizers: null
    status:
      conditions: null
- advance: 4s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions: {contains: [{type: Ready, status: "True"}]}
