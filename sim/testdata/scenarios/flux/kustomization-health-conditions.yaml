apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: The health of any other object follows its deletion, its observedGeneration, and its conditions Reconciling, Stalled and Ready.
with: [flux]
steps:
- apply: |
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: widgets.example.com}
    spec:
      group: example.com
      scope: Namespaced
      names: {kind: Widget, plural: widgets}
      versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
- commit: {repo: "https://git.example.com/shop.git", files: {app/.keep: ""}}
- include: include/shop-repository.yaml
- apply: |
    {apiVersion: example.com/v1, kind: Widget, metadata: {name: w, finalizers: [example.com/keep]}, status: {conditions: [{type: Ready, status: "False"}]}}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: app
      targetNamespace: default
      prune: true
      timeout: 30s
      healthChecks: [{apiVersion: example.com/v1, kind: Widget, name: w, namespace: default}]
- advance: 32s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions: {contains: [{type: Healthy, message: "timeout waiting for: [Widget/default/w status: 'InProgress']"}]}
# Stalled counts only once the generation is observed.
- patch: {resource: widget/w, merge: {status: {observedGeneration: 1, conditions: [{type: Stalled, status: "True"}]}}}
- reconcile: {resource: kustomization/app}
- advance: 6s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions: {contains: [{type: Healthy, status: Unknown}]}
- patch: {resource: widget/w, merge: {status: {observedGeneration: null}}}
- advance: 6s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
        contains:
        - {type: Healthy, message: "failed early due to stalled resources: [Widget/default/w status: 'Failed']"}
- patch: {resource: widget/w, merge: {status: {conditions: [{type: Reconciling, status: "True"}, {type: Ready, status: "True"}]}}}
- reconcile: {resource: kustomization/app}
- advance: 6s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions: {contains: [{type: Healthy, status: Unknown}]}
- patch: {resource: widget/w, merge: {status: {conditions: [{type: Ready, status: "True"}]}}}
- advance: 6s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions: {contains: [{type: Healthy, status: "True"}]}
- delete: {resource: widget/w}
- reconcile: {resource: kustomization/app}
- advance: 32s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions: {contains: [{type: Healthy, message: "timeout waiting for: [Widget/default/w status: 'Terminating']"}]}
