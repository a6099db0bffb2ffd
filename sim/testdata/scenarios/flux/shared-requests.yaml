apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A new requestedAt annotation starts a pass and is echoed in the status. Other changes to the metadata start none.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      app/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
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
- patch: {resource: kustomization/app, merge: {metadata: {labels: {team: a}, annotations: {note: hello}}}}
- advance: 2s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      history: [{totalReconciliations: 1}]
      lastHandledReconcileAt: null
- patch: {resource: kustomization/app, merge: {metadata: {annotations: {reconcile.fluxcd.io/requestedAt: first}}}}
- patch: {resource: gitrepository/shop, merge: {metadata: {annotations: {reconcile.fluxcd.io/requestedAt: first}}}}
- advance: 2s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      history: [{totalReconciliations: 2}]
      lastHandledReconcileAt: first
  - apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: shop}
    status:
      lastHandledReconcileAt: first
# Removing the annotation is no request.
- patch: {resource: kustomization/app, merge: {metadata: {annotations: {reconcile.fluxcd.io/requestedAt: null}}}}
- advance: 2s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      history: [{totalReconciliations: 2}]
      lastHandledReconcileAt: first
# The reconcile step writes the annotation as the flux command does.
- reconcile: {resource: kustomization/app}
- advance: 2s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata:
      name: app
      managedFields: {contains: [{manager: flux}]}
    status:
      history: [{totalReconciliations: 3}]
      lastHandledReconcileAt: '!=first'
