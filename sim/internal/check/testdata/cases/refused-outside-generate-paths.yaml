description: A change outside manifest-generate-paths arrives late, and is judged all the same.
origin: https://git.example.com/shop.git
exit: 1
verdicts: {shop: refused}
findings: [manifest-generate-paths leave out]
commits:
- app/kustomization.yaml: |
    resources: [../base]
  base/kustomization.yaml: |
    resources: [a.yaml]
  base/a.yaml: |
    {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, immutable: true, data: {v: '1'}}
  argo/shop.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      name: shop
      namespace: argocd
      annotations: {argocd.argoproj.io/manifest-generate-paths: '.'}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: app}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {prune: true}, retry: {limit: 0}}
- base/a.yaml: |
    {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, immutable: true, data: {v: '2'}}
