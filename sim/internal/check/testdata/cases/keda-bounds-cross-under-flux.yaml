description: KEDA cannot make an HPA whose minimum is above its maximum.
origin: https://git.example.com/acme/shop.git
exit: 1
verdicts: {shop: degraded}
findings: [its operator would make an invalid object, maxReplicas]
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
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec: {containers: [{name: main, image: "registry.test/web:1"}]}
  shop/scaling.yaml: |
    {apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: web}, spec: {scaleTargetRef: {name: web}, minReplicaCount: 2, maxReplicaCount: 5}}
- shop/scaling.yaml: |
    {apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: web}, spec: {scaleTargetRef: {name: web}, minReplicaCount: 2, maxReplicaCount: 1}}
