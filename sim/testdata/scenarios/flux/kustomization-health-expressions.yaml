apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: An expression that does not parse stalls, one that fails waits, and one without a kind covers its group.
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
          scope: Namespaced
          names: {kind: Widget, plural: widgets}
          versions:
          - name: v1
            served: true
            storage: true
            schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
      app/widget.yaml: |
        {apiVersion: example.com/v1, kind: Widget, metadata: {name: w, namespace: default}}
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
      wait: true
      timeout: 30s
      healthCheckExprs: [{apiVersion: example.com/v1, kind: Widget, current: "status.ready ==" }]
- advance: 5s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
      - {type: Stalled, status: 'True', reason: InvalidCELExpression, message: "Reconciliation failed terminally due to configuration error: failed to create custom status evaluator for healthchecks[0]: failed to parse the expression Current: failed to parse the CEL expression 'status.ready ==': ERROR: ..."}
      - {type: Ready, status: 'False', reason: InvalidCELExpression}
      observedGeneration: 1
      inventory: null
- patch: {resource: kustomization/app, merge: {spec: {healthCheckExprs: [{apiVersion: example.com/v1, current: status.ready, inProgress: status.busy}]}}}
- advance: 40s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
        contains:
        - {type: Healthy, status: 'False', reason: HealthCheckFailed, message: "timeout waiting for: [Widget/default/w status: 'Unknown': failed to evaluate the CEL expression 'status.busy': no such attribute(s): status.busy]"}

# inProgress is asked before current, and a lagging observedGeneration before both.
- patch: {resource: widget/w, manager: operator, merge: {status: {ready: true, busy: true}}}
- reconcile: {resource: kustomization/app}
- advance: 10s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
        contains:
        - {type: Healthy, status: 'Unknown'}
- patch: {resource: widget/w, manager: operator, merge: {status: {busy: false, observedGeneration: 1}}}
- advance: 10s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
        contains:
        - {type: Healthy, status: 'Unknown'}
- patch: {resource: widget/w, manager: operator, merge: {status: {observedGeneration: 4}}}
- advance: 5s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
        contains:
        - {type: Healthy, status: 'True', reason: Succeeded, message: 'Health check passed in 20...'}
