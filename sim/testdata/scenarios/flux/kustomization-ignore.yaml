apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Ignored paths are not drift, and keep their live value when something else is applied.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      app/web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web, namespace: default}
        spec:
          replicas: 1
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec: {containers: [{name: main, image: "registry.test/web:1"}]}
      app/api.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: api, namespace: default}
        spec:
          replicas: 1
          selector: {matchLabels: {app: api}}
          template:
            metadata: {labels: {app: api}}
            spec: {containers: [{name: main, image: "registry.test/api:1"}]}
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
      ignore: [{paths: [/spec/replicas, /spec/absent], target: {kind: Deployment, name: "w.*"}}]
- advance: 5s
- scale: {resource: deployment/web, replicas: 3}
- scale: {resource: deployment/api, replicas: 3}
- reconcile: {resource: kustomization/app}
- advance: 2s
- expect:
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 3}}
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {kind: Kustomization, name: app}
    type: Normal
    reason: Progressing
    message: 'Deployment/default/api configured'
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      app/web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web, namespace: default}
        spec:
          replicas: 1
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec: {containers: [{name: main, image: "registry.test/web:2"}]}
- advance: 2s
- expect:
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 3, template: {spec: {containers: [{image: "registry.test/web:2"}]}}}}
- patch: {resource: kustomization/app, merge: {spec: {ignore: [{paths: [/spec], target: {name: "("}}]}}}
- advance: 2s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'False', reason: ReconciliationFailed, message: 'failed to create ignore rule selector: invalid name regex: ...'}
