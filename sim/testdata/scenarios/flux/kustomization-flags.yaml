apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: The arguments in kustomize-controller's Deployment take effect.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      app/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}, data: {zone: "in ${ZONE}."}}
- patch:
    resource: deployment/kustomize-controller
    namespace: flux-system
    json: [{op: add, path: /spec/template/spec/containers/0/args, value: [--feature-gates=StrictPostBuildSubstitutions=false, --requeue-dependency=5s]}]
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
      postBuild: {substitute: {COLOUR: red}}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: later}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: later
      prune: true
      dependsOn: [{name: absent}]
- advance: 5s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}, data: {zone: in .}}
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {kind: Kustomization, name: later}
    type: Normal
    reason: DependencyNotReady
    message: '... retrying in 5s'
- patch:
    resource: deployment/kustomize-controller
    namespace: flux-system
    json: [{op: add, path: /spec/template/spec/containers/0/args, value: [--default-service-account=default, --no-cross-namespace-refs=true]}]
- patch: {resource: kustomization/app, merge: {spec: {postBuild: null}}}
- patch: {resource: kustomization/later, merge: {spec: {sourceRef: {namespace: flux-system}}}}
- advance: 2s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'False', reason: ReconciliationFailed, message: '... User "system:serviceaccount:default:default" cannot patch ...'}
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: later}
    status:
      conditions:
        contains:
        - {type: Stalled, status: 'True', reason: AccessDenied, message: "can't access 'GitRepository/flux-system/shop', cross-namespace references have been blocked"}
