apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: The stand-ins for CloudNativePG and for any Crossplane provider report readiness, and create Secrets and Services.
steps:
- apply: |
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: clusters.postgresql.cnpg.io}
    spec:
      group: postgresql.cnpg.io
      names: {kind: Cluster, plural: clusters}
      scope: Namespaced
      versions:
      - name: v1
        served: true
        storage: true
        subresources: {status: {}}
        schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
- apply: |
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: instances.rds.aws.upbound.io}
    spec:
      group: rds.aws.upbound.io
      names: {kind: Instance, plural: instances}
      scope: Cluster
      versions:
      - name: v1beta1
        served: true
        storage: true
        subresources: {status: {}}
        schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
- apply: |
    {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: orders}, spec: {instances: 3, enableSuperuserAccess: true}}
    ---
    {apiVersion: rds.aws.upbound.io/v1beta1, kind: Instance, metadata: {name: stock}, spec: {writeConnectionSecretToRef: {namespace: default, name: stock}}}
- advance: 30s
- expect:
  - {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: orders}, status: {phase: Cluster in healthy state, readyInstances: 3}}
  - {apiVersion: rds.aws.upbound.io/v1beta1, kind: Instance, metadata: {name: stock}, status: {conditions: [{type: Ready, status: "True"}, {type: Synced}]}}
  - {apiVersion: v1, kind: Secret, metadata: {name: orders-app}}
  - {apiVersion: v1, kind: Secret, metadata: {name: orders-superuser}}
  - {apiVersion: v1, kind: Service, metadata: {name: orders-rw}}
  - {apiVersion: v1, kind: Secret, metadata: {name: stock}}
- patch: {resource: clusters.postgresql.cnpg.io/orders, merge: {spec: {enableSuperuserAccess: false}}}
- advance: 30s
- expect:
  - {apiVersion: v1, kind: Secret, metadata: {name: orders-app}}
  - {apiVersion: v1, kind: Service, metadata: {name: orders-ro}}
- absent:
  - {apiVersion: v1, kind: Secret, metadata: {name: orders-superuser}}
