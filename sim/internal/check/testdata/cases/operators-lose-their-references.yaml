description: A stand-in is ready whatever its object refers to, but the real operator would not be.
origin: https://git.example.com/acme/shop.git
exit: 1
rules: [broken-reference]
findings:
- ScaledObject web refers to Deployment web2, which does not exist
- ScaledObject web refers to TriggerAuthentication queue, which does not exist
- ScheduledBackup nightly refers to Cluster db2, which does not exist
- Certificate web refers to ClusterIssuer acme, which does not exist
- ExternalSecret keys refers to SecretStore vault, which does not exist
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
  shop/providers.yaml: |
    {apiVersion: keda.sh/v1alpha1, kind: TriggerAuthentication, metadata: {name: queue}, spec: {}}
    ---
    {apiVersion: cert-manager.io/v1, kind: ClusterIssuer, metadata: {name: acme}, spec: {}}
    ---
    {apiVersion: external-secrets.io/v1, kind: SecretStore, metadata: {name: vault}, spec: {}}
  shop/users.yaml: |
    {apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: web}, spec: {scaleTargetRef: {name: web}, triggers: [{authenticationRef: {name: queue}}]}}
    ---
    {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: db}, spec: {}}
    ---
    {apiVersion: postgresql.cnpg.io/v1, kind: ScheduledBackup, metadata: {name: nightly}, spec: {cluster: {name: db}}}
    ---
    {apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: web}, spec: {secretName: tls, issuerRef: {kind: ClusterIssuer, name: acme}}}
    ---
    {apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {name: keys}, spec: {secretStoreRef: {name: vault}}}
- shop/providers.yaml: |
    {apiVersion: keda.sh/v1alpha1, kind: TriggerAuthentication, metadata: {name: queue2}, spec: {}}
    ---
    {apiVersion: cert-manager.io/v1, kind: ClusterIssuer, metadata: {name: acme2}, spec: {}}
    ---
    {apiVersion: external-secrets.io/v1, kind: SecretStore, metadata: {name: vault2}, spec: {}}
  shop/users.yaml: |
    {apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: web}, spec: {scaleTargetRef: {name: web2}, triggers: [{authenticationRef: {name: queue}}]}}
    ---
    {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: db}, spec: {}}
    ---
    {apiVersion: postgresql.cnpg.io/v1, kind: ScheduledBackup, metadata: {name: nightly}, spec: {cluster: {name: db2}}}
    ---
    {apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: web}, spec: {secretName: tls, issuerRef: {kind: ClusterIssuer, name: acme}}}
    ---
    {apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {name: keys}, spec: {secretStoreRef: {name: vault}}}
