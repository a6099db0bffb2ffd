apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A real installation replaces the placeholders, even with another selector or other versions, but only once.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/flux.git
    files:
      flux.yaml: |
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: imagepolicies.image.toolkit.fluxcd.io}
        spec:
          group: image.toolkit.fluxcd.io
          scope: Namespaced
          names: {kind: ImagePolicy, plural: imagepolicies}
          versions:
          - {name: v1beta2, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
        ---
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: helm-controller}
        spec:
          selector: {matchLabels: {release: flux}}
          template:
            metadata: {labels: {release: flux}}
            spec: {containers: [{name: main, image: "ghcr.io/fluxcd/helm-controller:v1.2.0"}]}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: flux, namespace: argocd}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/flux.git", path: .}
      destination: {name: in-cluster, namespace: flux-system}
      syncPolicy: {automated: {}, syncOptions: [ServerSideApply=true]}
- advance: 30s
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: flux, namespace: argocd}, status: {sync: {status: Synced}, health: {status: Healthy}}}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: helm-controller, namespace: flux-system}
    spec: {template: {spec: {containers: [{name: main}]}}}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: imagepolicies.image.toolkit.fluxcd.io}
    status: {storedVersions: [v1beta2]}
- patch:
    resource: deployment/source-controller
    namespace: flux-system
    merge: {spec: {selector: {matchLabels: {release: one}}, template: {metadata: {labels: {release: one}}}}}
- patch:
    resource: deployment/source-controller
    namespace: flux-system
    merge: {spec: {selector: {matchLabels: {release: two}}, template: {metadata: {labels: {release: two}}}}}
  fails: "...field is immutable"
