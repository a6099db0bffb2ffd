apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Flux takes over an object that kubectl applied, and drops the fields that git lacks. Those of other managers and of subresources stay.
with: [flux]
steps:
- apply: |
    {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: red, applied: by kubectl}}
    ---
    {apiVersion: v1, kind: ConfigMap, metadata: {name: merged}, data: {colour: red, applied: by kubectl}}
    ---
    {apiVersion: v1, kind: ConfigMap, metadata: {name: old}, data: {colour: red, older: than its managers}}
- patch: {resource: configmap/settings, manager: operator, merge: {data: {added: by an operator}}}
- patch: {resource: configmap/old, merge: {metadata: {managedFields: [{}]}}}
- commit:
    repo: https://git.example.com/shop.git
    files:
      app/settings.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: blue}}
      app/merged.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: merged, labels: {kustomize.toolkit.fluxcd.io/ssa: merge}}, data: {colour: blue}}
      app/old.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: old}, data: {colour: blue}}
      app/web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec: {containers: [{name: main, image: "web"}]}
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
- advance: 2s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, annotations: null}, data: {colour: blue, applied: null, added: by an operator}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: merged, annotations: {kubectl.kubernetes.io/last-applied-configuration: ...}}, data: {colour: blue, applied: by kubectl}}
  # The first apply gives the fields of an object without managers to before-first-apply.
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: old, managedFields: {contains: [{manager: before-first-apply}]}}, data: {older: than its managers}}
- scale: {resource: deployment/web, replicas: 3}
- reconcile: {resource: kustomization/app}
- advance: 2s
- expect:
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 3}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: old, managedFields: [{manager: kustomize-controller}]}, data: {older: null}}
