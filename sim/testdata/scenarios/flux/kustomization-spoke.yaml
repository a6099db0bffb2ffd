apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: kubeConfig deploys to another simulated cluster, checks health there and prunes there.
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
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec: {containers: [{name: main, image: "registry.test/web:1"}]}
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
      wait: true
      kubeConfig: {secretRef: {name: edge}}
- advance: 5s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'False', reason: ReconciliationFailed, message: "unable to read KubeConfig secret 'default/edge' error: secrets \"edge\" not found"}
      history: null
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {kind: Kustomization, name: app}
    type: Warning
    reason: ReconciliationFailed
    message: 'failed to build kube client: unable to read ...'
- apply: |
    {apiVersion: v1, kind: Secret, metadata: {name: edge}, stringData: {config: ""}}
- reconcile: {resource: kustomization/app}
- advance: 2s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'False', reason: ReconciliationFailed, message: "KubeConfig secret 'default/edge' does not contain a 'value' key with a kubeconfig"}
- apply: |
    apiVersion: v1
    kind: Secret
    metadata: {name: edge}
    stringData:
      value.yaml: |
        apiVersion: v1
        kind: Config
        current-context: edge
        contexts: [{name: edge, context: {cluster: edge}}]
        clusters: [{name: edge, cluster: {server: "https://edge.example.com"}}]
- reconcile: {resource: kustomization/app}
- advance: 10s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
        contains:
        - {type: Healthy, status: 'True'}
- absent:
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}
- expect:
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, status: {availableReplicas: 1}}
  cluster: edge
- delete: {resource: kustomization/app}
- advance: 5s
- absent:
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}
  cluster: edge
