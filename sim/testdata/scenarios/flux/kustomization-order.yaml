apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Objects are applied by kind, then by namespace and name, and are pruned in the reverse order.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      app/.keep: ""
      app/all.yaml: |
        {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: a}}
        ---
        {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: a}}
        ---
        {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: a, namespace: a}, spec: {podSelector: {}}}
        ---
        {apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: a, namespace: a}}
        ---
        {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: a, namespace: a}, spec: {minAvailable: 0}}
        ---
        {apiVersion: v1, kind: LimitRange, metadata: {name: a, namespace: a}, spec: {limits: []}}
        ---
        {apiVersion: v1, kind: Service, metadata: {name: a, namespace: a}, spec: {ports: [{port: 80}]}}
        ---
        {apiVersion: v1, kind: Secret, metadata: {name: a, namespace: a}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: a}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: a}}
        ---
        {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: "a:b", namespace: a}}
        ---
        {apiVersion: v1, kind: ServiceAccount, metadata: {name: a, namespace: a}}
        ---
        {apiVersion: v1, kind: ResourceQuota, metadata: {name: a, namespace: a}}
        ---
        {apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: a}, spec: {controller: example.com/a}}
        ---
        {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: a}, provisioner: example.com/a}
        ---
        {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: a}, handler: a}
        ---
        {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: a}}
        ---
        {apiVersion: v1, kind: Namespace, metadata: {name: a}}
- include: include/shop-repository.yaml
- apply: |
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: app
      prune: true
- advance: 5s
- expect:
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    message: |-
      Namespace/a created
      ClusterRole/a created
      RuntimeClass/a created
      StorageClass/a created
      IngressClass/a created
      ResourceQuota/a/a created
      ServiceAccount/a/a created
      Role/a/a:b created
      ConfigMap/a/a created
      ConfigMap/a/b created
      ConfigMap/default/a created
      Secret/a/a created
      Service/a/a created
      LimitRange/a/a created
      PodDisruptionBudget/a/a created
      Lease/a/a created
      NetworkPolicy/a/a created
      MutatingWebhookConfiguration/a created
      ValidatingWebhookConfiguration/a created
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      app/all.yaml: null
- advance: 2s
- expect:
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    message: "ValidatingWebhookConfiguration/a deleted\n...\nRole/a/a:b deleted\n...\nClusterRole/a deleted\nNamespace/a deleted"
