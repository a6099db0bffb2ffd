description: Nothing turns progressive syncs on, so an app that no step selects syncs all the same.
origin: https://git.example.com/shop.git
exit: 0
verdicts: {shop-prod: converges}
findings: [its RollingSync is ignored]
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
