apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A missing source is tried again after retryInterval, and a source without an artifact after 30 s.
with: [flux]
steps:
- never:
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {kind: Kustomization, name: app}
    type: Warning
    message: '...'
- apply: |
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: app
      prune: true
      retryInterval: 1m
- advance: 5s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
      - {type: Ready, status: 'False', reason: ArtifactFailed, message: 'GitRepository.source.toolkit.fluxcd.io "shop" not found'}
      observedGeneration: -1

# A source that has no artifact wakes nobody.
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      app/settings.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}}
- apply: |
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: shop}
    spec: {interval: 1h, url: "https://git.example.com/shop.git", ref: {branch: stable}}
- advance: 50s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'False', reason: ArtifactFailed, message: '... not found'}
- advance: 10s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
      - {type: Ready, status: 'False', reason: ArtifactFailed, message: 'Source artifact not found, retrying in 30s'}
- patch: {resource: gitrepository/shop, merge: {spec: {ref: {branch: main}}}}
- advance: 2s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'True'}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}}

# Deleting the source deletes nothing, and shows only at the next pass.
- delete: {resource: gitrepository/shop}
- advance: 9m
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'True'}
- advance: 2m
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'False', reason: ArtifactFailed, message: '... not found'}
      lastAppliedRevision: main@sha1:...
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}}
