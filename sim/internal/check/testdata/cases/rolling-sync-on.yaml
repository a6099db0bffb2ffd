description: An app in git turns progressive syncs on, so an app that no step selects is never synced.
origin: https://git.example.com/shop.git
exit: 1
rules: [not-synced]
commits:
- app/a.yaml: |
    {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, data: {v: '1'}}
  argo/set.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: shop, namespace: argocd}
    spec:
      generators: [{list: {elements: [{env: prod}]}}]
      strategy:
        type: RollingSync
        rollingSync: {steps: [{matchExpressions: [{key: env, operator: In, values: [dev]}]}]}
      template:
        metadata: {name: 'shop-{{env}}', labels: {env: '{{env}}'}}
        spec:
          project: default
          source: {repoURL: 'https://git.example.com/shop.git', path: app}
          destination: {name: in-cluster, namespace: default}
          syncPolicy: {automated: {}}
  argo/argocd.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: argocd, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: cfg}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {prune: true}, retry: {limit: 0}}
  cfg/params.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: argocd-cmd-params-cm, namespace: argocd}
    data: {applicationsetcontroller.enable.progressive.syncs: 'true'}
