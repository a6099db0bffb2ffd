description: A custom resource that nothing gives a status is assumed healthy, although its script would crash.
origin: https://git.example.com/acme/shop.git
exit: 0
verdicts: {shop: converges}
assumptions: ["assumed healthy, because nothing gives them a status here: Queue.example.com"]
commits:
- settings/argocd-cm.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: argocd-cm, namespace: argocd}
    data:
      resource.customizations.health.example.com_Queue: |
        return {status = obj.status.ready and "Healthy" or "Progressing"}
      resource.customizations.health.postgresql.cnpg.io_Cluster: |
        return {status = obj.status.readyInstances > 0 and "Healthy" or "Degraded"}
  shop/web.yaml: |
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
- shop/data.yaml: |
    apiVersion: example.com/v1
    kind: Queue
    metadata: {name: orders, annotations: {argocd.argoproj.io/sync-wave: "-1"}}
    ---
    apiVersion: postgresql.cnpg.io/v1
    kind: Cluster
    metadata: {name: orders, annotations: {argocd.argoproj.io/sync-wave: "-1"}}
