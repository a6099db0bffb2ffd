apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A generator overrides the template, and templatePatch overrides both, except for the project.
profile: stock
steps:
- commit:
    repo: https://git.example.com/fleet.git
    files:
      dev/map.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: dev}, data: {colour: blue}}'
      prod/map.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: prod}, data: {colour: blue}}'
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: fleet, namespace: argocd}
    spec:
      goTemplate: true
      templatePatch: |
        spec:
          project: elsewhere
          {{- if .auto }}
          syncPolicy: {automated: {selfHeal: true}}
          {{- end }}
      generators:
      - list: {elements: [{env: dev, auto: true}]}
      - list:
          elements: [{env: prod, auto: false}]
          template:
            metadata: {labels: {tier: gold}}
            spec: {project: '', destination: {namespace: shop}}
      template:
        metadata: {name: '{{.env}}', labels: {tier: tin, env: '{{.env}}'}}
        spec:
          project: default
          source: {repoURL: "https://git.example.com/fleet.git", path: '{{.env}}'}
          destination: {name: in-cluster, namespace: default}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: dev, namespace: argocd, labels: {tier: tin}}
    spec: {project: default, syncPolicy: {automated: {selfHeal: true}}}
    status: {sync: {status: Synced}, health: {status: Healthy}}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: prod, namespace: argocd, labels: {tier: gold, env: prod}}
    spec: {syncPolicy: null, destination: {name: in-cluster, namespace: shop}}
