apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Flux waits for a ClusterPolicy to be ready, and is then refused a Deployment that violates it.
with: [flux, kyverno]
steps:
- commit:
    repo: https://git.example.com/fleet.git
    files:
      policies/replicas.yaml: |
        apiVersion: kyverno.io/v1
        kind: ClusterPolicy
        metadata: {name: replicas}
        spec:
          rules:
          - name: at-least-two
            match: {any: [{resources: {kinds: [Deployment], namespaces: [default]}}]}
            validate: {failureAction: Enforce, message: Run two replicas, pattern: {spec: {replicas: ">1"}}}
      shop/web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web, namespace: default}
        spec:
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec: {containers: [{name: main, image: "web:1"}]}
- apply: |
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: fleet, namespace: flux-system}
    spec: {url: "https://git.example.com/fleet.git", ref: {branch: main}, interval: 1m}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: policies, namespace: flux-system}
    spec: {sourceRef: {kind: GitRepository, name: fleet}, path: policies, interval: 10m, prune: true, wait: true}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: shop, namespace: flux-system}
    spec: {sourceRef: {kind: GitRepository, name: fleet}, path: shop, interval: 10m, prune: true, dependsOn: [{name: policies}]}
- advance: 2m
- absent:
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: shop, namespace: flux-system}
    status:
      conditions:
        contains:
        - type: Ready
          status: "False"
          message: 'Deployment/default/web dry-run failed...admission webhook "validate.kyverno.svc-fail" denied the request: ...Run two replicas...'
- commit:
    repo: https://git.example.com/fleet.git
    files:
      shop/web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web, namespace: default}
        spec:
          replicas: 2
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec: {containers: [{name: main, image: "web:1"}]}
- advance: 3m
- expect:
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, status: {availableReplicas: 2}}
