apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A chart that makes an Application of itself is stopped, with the reason.
profile: stock
steps:
- commit:
    repo: https://git.example.com/chain.git
    files:
      Chart.yaml: '{apiVersion: v2, name: chain, version: 1.0.0}'
      values.yaml: 'depth: 1'
      templates/next.yaml: |
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: link-{{ .Values.depth }}, namespace: argocd}
        spec:
          project: default
          source:
            repoURL: https://git.example.com/chain.git
            path: .
            helm: {valuesObject: {depth: {{ add1 .Values.depth }}}}
          destination: {name: in-cluster, namespace: argocd}
          syncPolicy: {automated: {}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: link-0, namespace: argocd}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/chain.git", path: .}
      destination: {name: in-cluster, namespace: argocd}
      syncPolicy: {automated: {}}
- advance: 1m
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: link-65, namespace: argocd}
    status:
      conditions: [{type: ComparisonError, message: '...to a depth of 64, and this one lies deeper...'}]
- absent:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: link-66, namespace: argocd}}
