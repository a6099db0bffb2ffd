apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Applying one of an add-on's CRDs brings the rest of the add-on, and leaves that CRD as it was applied.
steps:
- apply: |
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: gitrepositories.source.toolkit.fluxcd.io}
    spec:
      group: source.toolkit.fluxcd.io
      scope: Namespaced
      names: {kind: GitRepository, plural: gitrepositories}
      versions:
      - {name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
- advance: 5s
- expect:
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: source-controller, namespace: flux-system}}
  - {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: helmreleases.helm.toolkit.fluxcd.io}}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: gitrepositories.source.toolkit.fluxcd.io}
    spec: {names: {shortNames: null}}
