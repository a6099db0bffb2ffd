description: Pruning a cloud bucket deletes its data.
origin: https://git.example.com/acme/shop.git
exit: 1
rules: [deletion]
commits:
- apps/shop.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/acme/shop.git", path: shop}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {prune: true}}
  shop/web.yaml: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec: {containers: [{name: main, image: "registry.test/web:1"}]}
  shop/cloud.yaml: |
    {apiVersion: s3.aws.m.upbound.io/v1beta1, kind: Bucket, metadata: {name: uploads}, spec: {managementPolicies: ["*"]}}
- shop/cloud.yaml: null
