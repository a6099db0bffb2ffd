description: A Rollout whose new pods cannot start is explained by those pods.
origin: https://git.example.com/acme/shop.git
exit: 1
verdicts: {shop: degraded}
findings: [cannot be pulled]
commits:
- shop/web.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {name: web}
    spec:
      replicas: 4
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec: {containers: [{name: main, image: "registry.test/web:1"}]}
      strategy:
        canary:
          steps: [{setWeight: 25}, {pause: {}}, {setWeight: 50}, {pause: {duration: 4h}}]
  apps/shop.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/acme/shop.git", path: shop}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {prune: true, selfHeal: true}}
- shop/web.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {name: web}
    spec:
      replicas: 4
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec: {containers: [{name: main, image: "registry.test/WEB:2"}]}
      strategy:
        canary:
          steps: [{setWeight: 25}, {pause: {}}, {setWeight: 50}, {pause: {duration: 4h}}]
