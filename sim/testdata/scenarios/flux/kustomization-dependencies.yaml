apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A missing dependency, one on another source, and each way in which a readyExpr can end.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      base/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: base, namespace: default}}
      app/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: app, namespace: default}}
- apply: |
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: shop}
    spec: {interval: 1h, url: "https://git.example.com/shop.git", ref: {branch: main}}
    ---
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: other}
    spec: {interval: 1h, url: "https://git.example.com/shop.git", ref: {branch: main}}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: other}
      path: app
      prune: true
      dependsOn: [{name: base}]
- advance: 5s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
      - {type: Ready, status: 'False', reason: DependencyNotReady, message: "dependency 'default/base' not found: kustomizations.kustomize.toolkit.fluxcd.io \"base\" not found"}
      lastAttemptedRevision: null
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {kind: Kustomization, name: app}
    type: Normal
    reason: DependencyNotReady
    message: 'Dependencies do not meet ready condition, retrying in 30s'
- apply: |
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: base}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: base
      prune: true
- advance: 20s
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: app, namespace: default}}
- advance: 10s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'True'}

# The revision of a dependency on another source does not matter.
- patch: {resource: kustomization/base, merge: {spec: {suspend: true}}}
- advance: 2s
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      app/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: app, namespace: default}, data: {colour: red}}
- advance: 5s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: app, namespace: default}, data: {colour: red}}
- patch: {resource: kustomization/app, merge: {spec: {dependsOn: [{name: base, readyExpr: "dep.spec.path == self.spec.path"}]}}}
- advance: 2s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'False', reason: DependencyNotReady, message: "dependency 'default/base' is not ready according to readyExpr eval"}
- patch: {resource: kustomization/app, merge: {spec: {dependsOn: [{name: base, readyExpr: "dep.spec.colour == 1"}]}}}
- advance: 2s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'False', reason: DependencyNotReady, message: "failed to evaluate the CEL expression 'dep.spec.colour == 1': no such key: colour"}

# An expression whose type is not known to be bool stalls.
- patch: {resource: kustomization/app, merge: {spec: {dependsOn: [{name: base, readyExpr: dep.spec.suspend}]}}}
- advance: 2s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
      - {type: Stalled, status: 'True', reason: InvalidCELExpression, message: 'Reconciliation failed terminally due to configuration error: terminal error: failed to evaluate dependency base: CEL expression output type mismatch: expected bool, got dyn'}
      - {type: Ready, status: 'False', reason: InvalidCELExpression}
      observedGeneration: 4
- patch: {resource: kustomization/app, merge: {spec: {dependsOn: [{name: base, readyExpr: "dep.spec.suspend == true"}]}}}
- advance: 2s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
      - {type: Ready, status: 'True'}
