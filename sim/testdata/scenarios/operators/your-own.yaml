apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: An OperatorStandIn acts after its delay, and recreates a generated object that is deleted.
steps:
- apply: |
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: databases.example.com, annotations: {api-approved.kubernetes.io: unapproved}}
    spec:
      group: example.com
      scope: Namespaced
      names: {kind: Database, plural: databases}
      versions:
      - name: v1
        served: true
        storage: true
        schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
- apply: |
    apiVersion: example.com/v1
    kind: Database
    metadata: {name: orders}
    spec: {users: [{name: reader}]}
    ---
    apiVersion: gitopsim.dev/v1alpha1
    kind: OperatorStandIn
    metadata: {name: databases}
    spec:
      group: example.com
      kinds: [Database]
      after: 30s
      status: {phase: Ready, instances: $(spec.instances|3)}
      creates:
      - apiVersion: v1
        kind: Secret
        metadata: {name: $(metadata.name)-users}
        stringData: {$keys: [spec.users.*.name]}
- advance: 25s
- absent: &secret
  - {apiVersion: v1, kind: Secret, metadata: {name: orders-users, namespace: default}}
- advance: 10s
- expect:
  - {apiVersion: example.com/v1, kind: Database, metadata: {name: orders, namespace: default}, status: {phase: Ready, instances: 3}}
  - {apiVersion: v1, kind: Secret, metadata: {name: orders-users, namespace: default}, data: {reader: ...}}
- delete: {resource: secret/orders-users, namespace: default}
- advance: 35s
- expect: *secret
