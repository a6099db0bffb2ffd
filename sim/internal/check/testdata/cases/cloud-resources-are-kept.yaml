description: No data is lost if the operator is told to leave the cloud resource in place.
origin: https://git.example.com/acme/shop.git
exit: 0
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
    {apiVersion: rds.aws.upbound.io/v1beta1, kind: Instance, metadata: {name: db}, spec: {deletionPolicy: Orphan}}
    ---
    {apiVersion: s3.aws.m.upbound.io/v1beta1, kind: Bucket, metadata: {name: uploads}, spec: {managementPolicies: [Observe]}}
- shop/cloud.yaml: null
