apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Entries of helmCharts that Kustomize refuses, and one that needs no values.yaml.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      names/kustomization.yaml: |
        helmCharts: [{name: demo, releaseName: a, nameTemplate: b}]
      names/charts/demo/Chart.yaml: |
        {apiVersion: v2, name: demo, version: 1.0.0}
      names/charts/demo/templates/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: demo}, data: {}}
      names/charts/demo/values.yaml: |
        colour: blue
      mode/kustomization.yaml: |
        helmCharts: [{name: demo, valuesMerge: deep}]
      mode/charts/demo/Chart.yaml: |
        {apiVersion: v2, name: demo, version: 1.0.0}
      mode/charts/demo/templates/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: demo}, data: {}}
      mode/charts/demo/values.yaml: |
        colour: blue
      blank/kustomization.yaml: |
        helmCharts: [{name: demo, valuesInline: {a: b}}]
      blank/charts/demo/Chart.yaml: |
        {apiVersion: v2, name: demo, version: 1.0.0}
      blank/charts/demo/templates/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: demo}, data: {}}
      blank/charts/demo/values.yaml: ''
      url/kustomization.yaml: |
        helmCharts: [{name: demo, additionalValuesFiles: ['https://files.example.com/v.yaml']}]
      url/charts/demo/Chart.yaml: |
        {apiVersion: v2, name: demo, version: 1.0.0}
      url/charts/demo/templates/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: demo}, data: {}}
      url/charts/demo/values.yaml: |
        colour: blue
      replaced/kustomization.yaml: |
        helmCharts: [{name: demo, valuesInline: {a: b}, valuesMerge: replace}]
      replaced/charts/demo/Chart.yaml: |
        {apiVersion: v2, name: demo, version: 1.0.0}
      replaced/charts/demo/templates/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: demo}, data: {}}
      secret/kustomization.yaml: |
        helmCharts: [{name: demo}]
        secretGenerator: [{name: login, behavior: replace, literals: [a=b]}]
      secret/charts/demo/Chart.yaml: |
        {apiVersion: v2, name: demo, version: 1.0.0}
      secret/charts/demo/templates/a.yaml: |
        {apiVersion: v1, kind: Secret, metadata: {name: login}}
      secret/charts/demo/values.yaml: |
        colour: blue
- patch:
    resource: configmap/argocd-cm
    namespace: argocd
    merge: {data: {kustomize.buildOptions: '--enable-helm'}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: names, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: names}
      destination: {name: in-cluster, namespace: default}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: mode, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: mode}
      destination: {name: in-cluster, namespace: default}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: blank, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: blank}
      destination: {name: in-cluster, namespace: default}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: url, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: url}
      destination: {name: in-cluster, namespace: default}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: replaced, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: replaced}
      destination: {name: in-cluster, namespace: default}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: secret, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: secret}
      destination: {name: in-cluster, namespace: default}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: names, namespace: argocd}
    status:
      conditions:
      - type: ComparisonError
        message: >-
          ...cannot set --name-template and also specify a name
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: mode, namespace: argocd}
    status:
      conditions:
      - type: ComparisonError
        message: >-
          ...valuesMerge must be one of [merge override replace]
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: blank, namespace: argocd}
    status:
      conditions:
      - type: ComparisonError
        message: >-
          ...could not parse values file into rnode: EOF
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: url, namespace: argocd}
    status:
      conditions:
      - type: ComparisonError
        message: >-
          .../url/https:/files.example.com/v.yaml: no such file or directory
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: replaced, namespace: argocd}
    status: {conditions: null, sync: {status: OutOfSync}, resources: [{name: demo}]}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: secret, namespace: argocd}
    status:
      conditions:
      - type: ComparisonError
        message: >-
          ...does not exist; cannot merge or replace
