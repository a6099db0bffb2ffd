apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: An installation that brings its own workload gets no placeholders, and only the kinds that it installs.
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
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: sources}
    spec:
      selector: {matchLabels: {app: sources}}
      template:
        metadata: {labels: {app: sources}}
        spec: {containers: [{name: manager, image: "mirror.example.com/source-controller:v1.7.0"}]}
- advance: 1m
- absent:
  - {apiVersion: v1, kind: Namespace, metadata: {name: flux-system}}
  - {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: helmreleases.helm.toolkit.fluxcd.io}}
