apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Classes are applied before the rest, a stage waits for its objects, and a cluster-scoped object loses its namespace.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      app/crd.yaml: |
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: widgets.example.com}
        spec:
          group: example.com
          scope: Cluster
          names: {kind: Widget, plural: widgets}
          versions:
          - name: v1
            served: true
            storage: true
            schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
      app/widget.yaml: |
        {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}
      app/class.yaml: |
        {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: urgent}, value: 1000}
      app/pod.yaml: |
        {apiVersion: v1, kind: Pod, metadata: {name: probe, namespace: default}, spec: {priorityClassName: urgent, containers: [{name: main, image: "registry.test/probe:1"}]}}
      stuck/namespace.yaml: |
        {apiVersion: v1, kind: Namespace, metadata: {name: absent, labels: {kustomize.toolkit.fluxcd.io/ssa: ignore}}}
      stuck/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: never, namespace: default}}
      role/a.yaml: |
        {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: reader, namespace: default}, rulez: []}
      custom/a.yaml: |
        apiVersion: source.toolkit.fluxcd.io/v1
        kind: GitRepository
        metadata: {name: bare}
        spec: {interval: 1h, url: "https://git.example.com/shop.git", ref: {branch: main}}
- apply: |
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: shop}
    spec: {interval: 1h, url: "https://git.example.com/shop.git", ref: {branch: main}}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: app
      prune: true
      targetNamespace: default
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: stuck}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: stuck
      prune: true
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: role}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: role
      prune: true
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: custom}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: custom
      prune: true
- advance: 10s
- expect:
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {kind: Kustomization, name: app}
    type: Normal
    reason: Progressing
    message: "CustomResourceDefinition/widgets.example.com created\nPriorityClass/urgent created\nPod/default/probe created\nWidget/w created"
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'True'}
      inventory: {entries: {contains: [{id: _w_example.com_Widget, v: v1}]}}
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: stuck}
    status:
      conditions:
        contains:
        - {type: Reconciling, status: 'True', reason: Progressing, message: 'Detecting drift for revision ...'}
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: role}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'False', reason: ReconciliationFailed, message: "Role/default/reader dry-run failed: failed to create typed patch object ...: .rulez: field not declared in schema\n"}
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: custom}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'False', reason: ReconciliationFailed, message: "GitRepository/bare namespace not specified: the server could not find the requested resource (patch gitrepositories.source.toolkit.fluxcd.io bare)\n"}
- advance: 55s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: stuck}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'False', reason: ReconciliationFailed, message: "timeout waiting for: [Namespace/absent status: 'NotFound']\n"}
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: never, namespace: default}}
