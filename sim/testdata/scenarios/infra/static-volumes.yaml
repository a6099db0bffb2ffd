apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: >-
  A claim binds to the smallest matching volume, a pod is scheduled on the node of its local volume, and a
  volume with the Retain policy becomes Released.
steps:
- apply: |
    apiVersion: v1
    kind: PersistentVolume
    metadata: {name: tiny}
    spec:
      storageClassName: manual
      capacity: {storage: 1Mi}
      accessModes: [ReadWriteOnce]
      hostPath: {path: /data}
    ---
    apiVersion: v1
    kind: PersistentVolume
    metadata: {name: small}
    spec:
      storageClassName: manual
      capacity: {storage: 2Gi}
      accessModes: [ReadWriteOnce]
      hostPath: {path: /data}
    ---
    apiVersion: v1
    kind: PersistentVolume
    metadata: {name: large}
    spec:
      storageClassName: manual
      capacity: {storage: 9Gi}
      accessModes: [ReadWriteOnce]
      hostPath: {path: /data}
    ---
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data}
    spec: {storageClassName: manual, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    ---
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: named}
    spec: {storageClassName: manual, volumeName: tiny, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    ---
    apiVersion: storage.k8s.io/v1
    kind: StorageClass
    metadata: {name: local}
    provisioner: kubernetes.io/no-provisioner
    volumeBindingMode: WaitForFirstConsumer
    ---
    apiVersion: v1
    kind: PersistentVolume
    metadata: {name: disk}
    spec:
      storageClassName: local
      capacity: {storage: 1Gi}
      accessModes: [ReadWriteOnce]
      hostPath: {path: /data}
      nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-3]}]}]}}
    ---
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: local}
    spec: {storageClassName: local, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: db}
    spec:
      volumes: [{name: data, persistentVolumeClaim: {claimName: local}}]
      containers: [{name: main, image: app}]
- settle: 30m
- expect:
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data, namespace: default}
    spec: {volumeName: small}
    status: {phase: Bound, capacity: {storage: 2Gi}}
  - apiVersion: v1
    kind: PersistentVolume
    metadata: {name: large}
    status: {phase: Available}
  - apiVersion: v1
    kind: Pod
    metadata: {name: db, namespace: default}
    spec: {nodeName: node-3}
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {kind: PersistentVolumeClaim, name: named}
    reason: VolumeMismatch
    message: 'Cannot bind to requested volume "tiny": requested PV is too small'
- delete: {resource: pv/disk}
- delete: {resource: pvc/data}
- settle: 30m
- expect:
  - apiVersion: v1
    kind: PersistentVolume
    metadata: {name: disk}
    status: {phase: Bound}
  - apiVersion: v1
    kind: PersistentVolume
    metadata: {name: small}
    status: {phase: Released}
