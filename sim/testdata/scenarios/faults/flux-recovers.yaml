apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Flux keeps its last artifact through a git outage, does nothing while it is down, and catches up afterwards.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/fleet.git
    files:
      settings.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}, data: {colour: blue}}"
- apply: |
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: fleet}
    spec: {interval: 1m, url: "https://git.example.com/fleet.git", ref: {branch: main}}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: settings}
    spec: {interval: 10m, prune: true, sourceRef: {kind: GitRepository, name: fleet}}
- advance: 10s
- fault: {kind: git-outage, for: 30s}
- advance: 1s
- commit:
    repo: https://git.example.com/fleet.git
    notify: true
    files:
      settings.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}, data: {colour: green}}"
- advance: 10s
- expect:
  - {apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: fleet}, status: {conditions: {contains: [{type: FetchFailed, status: "True"}]}}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: blue}}
- advance: 1m
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: green}}
- fault: {kind: reconciler-restart, for: 30s}
- advance: 1s
- patch: {resource: configmap/settings, merge: {data: {colour: red}}}
- reconcile: {resource: kustomization/settings}
- advance: 20s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: red}}
- advance: 15s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: green}}
