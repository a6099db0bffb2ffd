description: The change makes the ApplicationSet controller panic, which leaves the set's conditions green.
origin: https://git.example.com/shop.git
exit: 1
rules: [generator]
findings: [panics when it merges]
commits:
- app/a.yaml: |
    {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, data: {v: '1'}}
  env.yaml: |
    values: {tier: large}
  argo/set.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: shop, namespace: argocd}
    spec:
      goTemplate: true
      generators:
      - matrix:
          generators:
          - clusters: {values: {tier: small}}
          - git: {repoURL: 'https://git.example.com/shop.git', revision: HEAD, files: [{path: env.yaml}]}
      template:
        metadata: {name: 'shop-{{.values.tier}}'}
        spec:
          project: default
          source: {repoURL: 'https://git.example.com/shop.git', path: app}
          destination: {name: in-cluster, namespace: default}
- argo/set.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: shop, namespace: argocd}
    spec:
      goTemplate: true
      generators:
      - matrix:
          generators:
          - git: {repoURL: 'https://git.example.com/shop.git', revision: HEAD, files: [{path: env.yaml}]}
          - clusters: {values: {tier: small}}
      template:
        metadata: {name: 'shop-{{.values.tier}}'}
        spec:
          project: default
          source: {repoURL: 'https://git.example.com/shop.git', path: app}
          destination: {name: in-cluster, namespace: default}
