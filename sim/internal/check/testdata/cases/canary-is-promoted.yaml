description: A canary is rehearsed to its end, however long its pauses are.
origin: https://git.example.com/acme/shop.git
exit: 0
verdicts: {shop: converges}
report: {impact: {appsChanged: [shop]}}
assumptions: ["promoted past each of their pauses: default/web"]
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
        spec: {containers: [{name: main, image: "registry.test/web:2"}]}
      strategy:
        canary:
          steps: [{setWeight: 25}, {pause: {}}, {setWeight: 50}, {pause: {duration: 4h}}]
