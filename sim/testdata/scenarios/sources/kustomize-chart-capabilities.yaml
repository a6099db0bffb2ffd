apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A chart's own kubeVersion and apiVersions win, and without --enable-helm a chart learns nothing about the cluster.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      own/kustomization.yaml: |
        helmCharts: [{name: demo, kubeVersion: 1.29.0, apiVersions: [example.com/v1]}]
      own/charts/demo/Chart.yaml: |
        {apiVersion: v2, name: demo, version: 1.0.0}
      own/charts/demo/templates/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: 'minor-{{ .Capabilities.KubeVersion.Minor }}-{{ .Capabilities.APIVersions.Has "argoproj.io/v1alpha1" }}'}, data: {}}
      own/charts/demo/values.yaml: |
        colour: blue
      plain/kustomization.yaml: |
        helmCharts: [{name: demo}]
      plain/charts/demo/Chart.yaml: |
        {apiVersion: v2, name: demo, version: 1.0.0}
      plain/charts/demo/templates/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: 'minor-{{ .Capabilities.KubeVersion.Minor }}-{{ .Capabilities.APIVersions.Has "argoproj.io/v1alpha1" }}'}, data: {}}
      plain/charts/demo/values.yaml: |
        colour: blue
- patch:
    resource: configmap/argocd-cm
    namespace: argocd
    merge: {data: {kustomize.buildOptions: '--enable-helm'}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: own, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: own}
      destination: {name: in-cluster, namespace: default}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: plain, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: plain, kustomize: {kubeVersion: 1.30.0}}
      destination: {name: in-cluster, namespace: default}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: own, namespace: argocd}
    status: {conditions: null, sync: {status: OutOfSync}, resources: [{name: minor-29-false}]}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: plain, namespace: argocd}
    status: {conditions: null, sync: {status: OutOfSync}, resources: [{name: minor-30-true}]}
- patch:
    resource: configmap/argocd-cm
    namespace: argocd
    merge: {data: {kustomize.buildOptions: '--enable-alpha-plugins --helm-kube-version 1.28.0'}}
- refresh: {app: plain}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: plain, namespace: argocd}
    status: {conditions: null, sync: {status: OutOfSync}, resources: [{name: minor-28-false}]}
