apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: The messages of builds that reach outside the artifact, or need a chart, a plugin or a forbidden remote base.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      folder/kustomization.yaml: "resources: [base]"
      folder/base/notes.txt: no kustomization here
      outside/kustomization.yaml: "resources: [../../a.yaml]"
      chart/kustomization.yaml: "helmCharts: [{name: redis}]"
      plugin/kustomization.yaml: "generators: [ksops.yaml]"
      plugin/ksops.yaml: "{apiVersion: viaduct.ai/v1, kind: ksops, metadata: {name: secrets}}"
      remote/kustomization.yaml: "resources: ['https://git.example.com/shop.git//number?ref=main']"
      number/kustomization.yaml: "resources: [a.yaml]"
      number/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: 2024, namespace: default}}
- patch:
    resource: deployment/kustomize-controller
    namespace: flux-system
    json: [{op: add, path: /spec/template/spec/containers/0/args, value: [--no-remote-bases=true]}]
- apply: |
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: shop}
    spec: {interval: 1h, url: "https://git.example.com/shop.git", ref: {branch: main}}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: folder}
    spec: {interval: 10m, sourceRef: {kind: GitRepository, name: shop}, path: folder, prune: true}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: outside}
    spec: {interval: 10m, sourceRef: {kind: GitRepository, name: shop}, path: outside, prune: true}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: chart}
    spec: {interval: 10m, sourceRef: {kind: GitRepository, name: shop}, path: chart, prune: true}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: plugin}
    spec: {interval: 10m, sourceRef: {kind: GitRepository, name: shop}, path: plugin, prune: true}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: remote}
    spec: {interval: 10m, sourceRef: {kind: GitRepository, name: shop}, path: remote, prune: true}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: number}
    spec: {interval: 10m, sourceRef: {kind: GitRepository, name: shop}, path: number, prune: true}
- advance: 5s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: folder}
    status:
      conditions:
        contains:
        - type: Ready
          reason: BuildFailed
          message: "... from 'base': read /tmp/kustomization-.../folder/base: is a directory': couldn't make target ..."
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: outside}
    status:
      conditions:
        contains:
        - type: Ready
          reason: BuildFailed
          message: "...: fs-security-constraint read .../a.yaml: path '.../a.yaml' is not in or below '/tmp/kustomization-...: lstat .../a.yaml: no such file or directory"
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: chart}
    status:
      conditions:
        contains:
        - type: Ready
          reason: BuildFailed
          message: "kustomize build failed: trouble configuring builtin HelmChartInflationGenerator with config: `\nname: redis\n`: must specify --enable-helm"
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: plugin}
    status:
      conditions:
        contains:
        - type: Ready
          reason: BuildFailed
          message: "kustomize build failed: loading generator plugins: failed to load generator: external plugins disabled; unable to load external plugin 'ksops'"
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: remote}
    status:
      conditions:
        contains:
        - type: Ready
          reason: BuildFailed
          message: "... runs with --no-remote-bases, ..."
  # An object whose name is a number is dropped.
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: number}
    status:
      conditions:
        contains:
        - type: Ready
          reason: ReconciliationSucceeded
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: "2024"}}
