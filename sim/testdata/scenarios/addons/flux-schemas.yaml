apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Flux's CRDs have its required fields, defaults, enums, patterns and CEL rules.
with: [flux]
steps:
- apply: |
    {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: app}, spec: {interval: 1m, sourceRef: {kind: GitRepository, name: app}}}
  fails: "...spec.prune: Required value..."
- apply: |
    {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: app}, spec: {interval: 1d, prune: true, sourceRef: {kind: GitRepository, name: app}}}
  fails: '...spec.interval: Invalid value: "1d": spec.interval in body should match...'
- apply: |
    {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: app}, spec: {interval: 1m, prune: true, sourceRef: {kind: HelmRepository, name: app}}}
  fails: '...spec.sourceRef.kind: Unsupported value: "HelmRepository"...'
- apply: |
    {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: app}, spec: {interval: 1m, prune: true, wiat: true, sourceRef: {kind: GitRepository, name: app}}}
  fails: '...unknown field "spec.wiat"...'
- apply: |
    {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web}, spec: {interval: 1m}}
  fails: "...either chart or chartRef must be set..."
- apply: |
    {apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: app}, spec: {interval: 1m, url: "git@example.com:app.git"}}
  fails: "...spec.url in body should match '^(http|https|ssh)://.*$'..."
- apply: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    spec:
      interval: 1m
      chart: {spec: {chart: web, sourceRef: {kind: HelmRepository, name: charts}}}
      values: {any: {thing: [1]}}
- reconcile: {resource: hr/web, force: true}
- reconcile: {resource: hr/web, reset: true}
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata:
      name: web
      annotations:
        reconcile.fluxcd.io/forceAt: "2026-01-01T12:00:00Z"
        reconcile.fluxcd.io/requestedAt: "2026-01-01T12:00:00.000000001Z"
        reconcile.fluxcd.io/resetAt: "2026-01-01T12:00:00.000000001Z"
    spec:
      chart: {spec: {version: "*", reconcileStrategy: ChartVersion}}
      values: {any: {thing: [1]}}
    status: {observedGeneration: -1}
- reconcile: {resource: deployment/helm-controller, namespace: flux-system}
  fails: "...Deployment is not one of Flux's kinds..."
