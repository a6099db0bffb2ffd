description: A server-side diff fails, and a slow rollout lasts until a poll hides the error behind Synced.
origin: https://git.example.com/shop.git
exit: 1
rules: [compare]
verdicts: {shop: refused}
commits:
- app/a.yaml: |
    {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, immutable: true, data: {v: '1'}}
  argo/shop.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      name: shop
      namespace: argocd
      annotations: {argocd.argoproj.io/compare-options: ServerSideDiff=true}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: app}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {prune: true}, retry: {limit: 0}}
  argo/slow.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: slow, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: slow}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {prune: true}, retry: {limit: 0}}
  slow/b.yaml: |
    {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: default}, data: {v: '1'}}
- app/a.yaml: |
    {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, immutable: true, data: {v: '2'}}
  slow/web.yaml: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      minReadySeconds: 400
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec: {containers: [{name: main, image: 'web:1'}]}
