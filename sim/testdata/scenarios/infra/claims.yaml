apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: >-
  A claim of the default StorageClass binds when a pod mounts it, and can be expanded. Deleting the claim waits
  for that pod to go, and then deletes the volume too.
steps:
- apply: |
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
- settle: 30m
- expect:
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data, namespace: default}
    spec: {storageClassName: standard}
    status: {phase: Pending}
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {kind: PersistentVolumeClaim, name: data}
    reason: WaitForFirstConsumer
    message: 'waiting for first consumer to be created before binding'
- apply: |
    apiVersion: v1
    kind: Pod
    metadata: {name: db}
    spec:
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
      containers: [{name: main, image: app}]
- advance: 3s
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: db, namespace: default}
    status:
      phase: Running
      containerStatuses: [{ready: true}]
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data, namespace: default}
    status: {phase: Bound, capacity: {storage: 1Gi}}
- apply: |
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}
- advance: 1s
- expect:
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data, namespace: default}
    status: {capacity: {storage: 5Gi}}
- delete: {resource: pvc/data}
- settle: 30m
- expect:
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data, namespace: default}
  - apiVersion: v1
    kind: PersistentVolume
    metadata: {annotations: {pv.kubernetes.io/provisioned-by: gitopsim.dev/volumes}}
    status: {phase: Bound}
- delete: {resource: pod/db}
- settle: 30m
- absent:
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data, namespace: default}
  - apiVersion: v1
    kind: PersistentVolume
    metadata: {annotations: {pv.kubernetes.io/provisioned-by: gitopsim.dev/volumes}}
- apply: |
    apiVersion: v1
    kind: Pod
    metadata: {name: scratch}
    spec:
      volumes:
      - name: tmp
        ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}
      containers: [{name: main, image: app}]
- settle: 30m
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: scratch, namespace: default}
    status:
      phase: Running
      containerStatuses: [{ready: true}]
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: scratch-tmp, namespace: default}
    status: {phase: Bound}
- delete: {resource: pod/scratch}
- settle: 30m
- absent:
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: scratch-tmp, namespace: default}
