description: A Rollout that its controller refuses is a finding, although no health check looks at it.
origin: https://git.example.com/acme/shop.git
exit: 1
verdicts: {shop: degraded}
findings: [SetWeight needs to be between 0 and 100]
commits:
- clusters/prod/flux-system/gotk-sync.yaml: |
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: flux-system, namespace: flux-system}
    spec: {interval: 1m, url: "https://git.example.com/acme/shop.git", ref: {branch: main}}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: flux-system, namespace: flux-system}
    spec: {interval: 10m, path: clusters/prod, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}
  clusters/prod/shop.yaml: |
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: shop, namespace: flux-system}
    spec: {interval: 10m, path: shop, prune: true, sourceRef: {kind: GitRepository, name: flux-system}, targetNamespace: default}
  shop/web.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {name: web}
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec: {containers: [{name: main, image: "registry.test/web:1"}]}
      strategy: {canary: {steps: [{setWeight: 20}]}}
- shop/web.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {name: web}
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec: {containers: [{name: main, image: "registry.test/web:1"}]}
      strategy: {canary: {steps: [{setWeight: 200}]}}
