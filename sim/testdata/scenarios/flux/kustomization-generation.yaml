apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Corners of generating a kustomization and of writing the spec into it.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      lenient/kustomization.yaml: |
        resources: [../shared/a.yaml]
        colour: blue
      shared/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: shared, namespace: default}}
      generated/kustomization.yaml: |
        configMapGenerator: [{name: made, literals: [a=b], options: {disableNameSuffixHash: true}}]
      empty/kustomization.yaml: |
        # Nothing yet.
      broken/kustomization.yaml: |
        resources: a.yaml
      chart/kustomization.yaml: |
        helmCharts: [{name: redis, repo: "https://charts.example.com", version: 1.0.0}]
      parts/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: part, namespace: default}}
- apply: |
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: shop}
    spec: {interval: 1h, url: "https://git.example.com/shop.git", ref: {branch: main}}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: lenient}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: ../../lenient
      prune: true
      nameSuffix: -eu
      commonMetadata: {labels: {team: shop}, annotations: {owner: ops}}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: generated}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: generated
      prune: true
      targetNamespace: default
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: empty}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: empty
      prune: true
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: broken}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: broken
      prune: true
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: chart}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: chart
      prune: true
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: parts}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: parts
      prune: true
      components: [../absent]
      ignoreMissingComponents: true
      buildMetadata: [originAnnotations]
- advance: 5s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: shared-eu, namespace: default, labels: {team: shop}, annotations: {owner: ops}}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: made, namespace: default, annotations: {config.kubernetes.io/origin: "configuredIn: kustomization.yaml..."}}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: part, namespace: default, annotations: {config.kubernetes.io/origin: "path: a.yaml\n"}}}
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: empty}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'True'}
      inventory: {entries: []}
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: broken}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'False', reason: BuildFailed, message: 'error unmarshaling JSON: ...cannot unmarshal string into Go struct field Kustomization.resources of type []string'}
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: chart}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'False', reason: BuildFailed, message: 'kustomize build failed: ...must specify --enable-helm'}
- patch: {resource: kustomization/parts, merge: {spec: {ignoreMissingComponents: false}}}
- advance: 2s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: parts}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'False', reason: BuildFailed, message: 'kustomize build failed: accumulating components: ...'}
- patch: {resource: kustomization/parts, merge: {spec: {components: ["https://git.example.com/parts.git"]}}}
- advance: 2s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: parts}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'False', reason: BuildFailed, message: "component path 'https://git.example.com/parts.git' must be local and relative"}
