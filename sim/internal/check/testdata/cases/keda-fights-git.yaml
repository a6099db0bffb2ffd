description: The HPA that KEDA creates fights with selfHeal over the replicas in git.
origin: https://git.example.com/acme/shop.git
exit: 1
verdicts: {shop: fights}
commits:
- shop/web.yaml: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      replicas: 2
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec: {containers: [{name: main, image: "registry.test/web:1"}]}
  apps/shop.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/acme/shop.git", path: shop}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {prune: true, selfHeal: true}}
- shop/scaling.yaml: |
    apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {name: web}
    spec: {scaleTargetRef: {name: web}, minReplicaCount: 3, triggers: [{type: rabbitmq}]}
