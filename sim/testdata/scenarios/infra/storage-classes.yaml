apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: >-
  A claim whose StorageClass does not exist stays Pending until the class is created or assumed to exist.
steps:
- apply: |
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: fast}
    spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    ---
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: cloud}
    spec: {storageClassName: cloud, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: db}
    spec:
      volumes: [{name: data, persistentVolumeClaim: {claimName: cloud}}]
      containers: [{name: main, image: app}]
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: lost}
    spec:
      volumes: [{name: data, persistentVolumeClaim: {claimName: nothing}}]
      containers: [{name: main, image: app}]
- settle: 30m
- expect:
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {kind: PersistentVolumeClaim, name: fast}
    reason: ProvisioningFailed
    message: 'storageclass.storage.k8s.io "fast" not found'
  - apiVersion: v1
    kind: Pod
    metadata: {name: db, namespace: default}
    status:
      conditions:
      - reason: Unschedulable
        message: '0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims. preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.'
  - apiVersion: v1
    kind: Pod
    metadata: {name: lost, namespace: default}
    status:
      conditions:
      - reason: Unschedulable
        message: '0/3 nodes are available: persistentvolumeclaim "nothing" not found. preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.'
- apply: |
    apiVersion: storage.k8s.io/v1
    kind: StorageClass
    metadata: {name: fast}
    provisioner: disks.example.com
- settle: 30m
- expect:
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: fast, namespace: default}
    status: {phase: Bound}
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: cloud, namespace: default}
    status: {phase: Pending}
- apply: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: gitopsim, namespace: kube-system}
    data: {assumeStorageClasses: "true"}
- settle: 30m
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: db, namespace: default}
    status:
      phase: Running
      containerStatuses: [{ready: true}]
