apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: >-
  A StatefulSet's claims outlive their pods unless the retention policy deletes them, and OnDelete does not
  replace running pods.
steps:
- apply: |
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: db, namespace: default}
    spec:
      replicas: 3
      podManagementPolicy: Parallel
      updateStrategy: {type: OnDelete}
      volumeClaimTemplates:
      - metadata: {name: data}
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
      selector: {matchLabels: {app: db}}
      template:
        metadata: {labels: {app: db}}
        spec:
          containers: [{name: main, image: "db:1"}]
- advance: 1s
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: db-2, namespace: default}
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data-db-2, namespace: default, labels: {app: db}}
- advance: 10s
- scale: {resource: statefulset/db, namespace: default, replicas: 2}
- patch:
    resource: statefulset/db
    namespace: default
    strategic: {spec: {template: {spec: {containers: [{name: main, image: "db:2"}]}}}}
- advance: 10s
- expect:
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data-db-2, namespace: default}
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: db, namespace: default}
    status: {readyReplicas: 2, updatedReplicas: null}
- patch:
    resource: statefulset/db
    namespace: default
    merge: {spec: {replicas: 1, persistentVolumeClaimRetentionPolicy: {whenScaled: Delete, whenDeleted: Delete}}}
- advance: 10s
- expect:
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data-db-0, namespace: default}
- absent:
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data-db-1, namespace: default}
- delete: {resource: statefulset/db, namespace: default}
- advance: 10s
- absent:
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data-db-0, namespace: default}
  - apiVersion: apps/v1
    kind: ControllerRevision
    metadata: {namespace: default, labels: {app: db}}
