apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: When one subchart is missing, Helm checks every dependency.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      lib/Chart.yaml: |
        {apiVersion: v2, name: lib, version: 1.0.0}
      remote/Chart.yaml: |
        {apiVersion: v2, name: demo, version: 1.0.0, dependencies: [{name: web, repository: 'https://charts.example.com'}]}
      loose/Chart.yaml: |
        {apiVersion: v2, name: demo, version: 1.0.0, dependencies: [{name: lib, version: 1.0.0, repository: 'file://../lib'}, {name: part}]}
      loose/charts/part/Chart.yaml: |
        {apiVersion: v2, name: part, version: 1.0.0}
      older/Chart.yaml: |
        {apiVersion: v2, name: demo, version: 1.0.0, dependencies: [{name: lib, version: 1.0.0, repository: 'file://../lib'}, {name: part, version: 2.x}]}
      older/charts/part/Chart.yaml: |
        {apiVersion: v2, name: part, version: 1.0.0}
      complete/Chart.yaml: |
        {apiVersion: v2, name: demo, version: 1.0.0, dependencies: [{name: part}]}
      complete/charts/part/Chart.yaml: |
        {apiVersion: v2, name: part, version: 1.0.0}
      complete/charts/part/templates/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: part}, data: {}}
      bare/Chart.yaml: |
        {apiVersion: v2, name: demo, version: 1.0.0, dependencies: [{name: web, version: 1.0.0, repository: stable}]}
      locked/Chart.yaml: |
        {apiVersion: v2, name: demo, version: 1.0.0, dependencies: [{name: web, version: 1.0.0, repository: 'http://charts.example.com'}]}
      locked/Chart.lock: |
        dependencies: [{name: web, version: 1.0.0, repository: 'http://charts.example.com'}]
        digest: sha256:a79ccd5b19b8e81b6d286fa48d0d8f623c15d147087005f48b9cd06f6636883a
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: remote, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: remote}
      destination: {name: in-cluster, namespace: default}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: loose, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: loose}
      destination: {name: in-cluster, namespace: default}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: older, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: older}
      destination: {name: in-cluster, namespace: default}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: complete, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: complete}
      destination: {name: in-cluster, namespace: default}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: bare, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: bare}
      destination: {name: in-cluster, namespace: default}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: locked, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: locked}
      destination: {name: in-cluster, namespace: default}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: remote, namespace: argocd}
    status:
      conditions:
      - type: ComparisonError
        message: >-
          ...dependency "web" has an invalid version/constraint format: ...
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: loose, namespace: argocd}
    status:
      conditions:
      - type: ComparisonError
        message: >-
          ...dependency "part" has an invalid version/constraint format: ...
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: older, namespace: argocd}
    status:
      conditions:
      - type: ComparisonError
        message: >-
          ...dependency part at version 1.0.0 does not satisfy the constraint 2.x
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: complete, namespace: argocd}
    status: {conditions: null, sync: {status: OutOfSync}, resources: [{name: part}]}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: bare, namespace: argocd}
    status:
      conditions:
      - type: ComparisonError
        message: >-
          ...no repository definition for stable. Please add them via 'helm repo add'
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: locked, namespace: argocd}
    status:
      conditions:
      - type: ComparisonError
        message: >-
          ...no repository definition for http://charts.example.com. Please add the missing repos via 'helm repo add'
