apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A workload is healthy when its counts agree, a StatefulSet up to its partition. One that updates on deletion always is.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      slow/daemon.yaml: |
        apiVersion: apps/v1
        kind: DaemonSet
        metadata: {name: agent}
        spec:
          selector: {matchLabels: {app: agent}}
          template:
            metadata: {labels: {app: agent}}
            spec: {containers: [{name: main, image: "slow"}]}
      slow/replicas.yaml: |
        apiVersion: apps/v1
        kind: ReplicaSet
        metadata: {name: pool}
        spec:
          selector: {matchLabels: {app: pool}}
          template:
            metadata: {labels: {app: pool}}
            spec: {containers: [{name: main, image: "slow"}]}
      slow/db.yaml: |
        apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: db}
        spec:
          selector: {matchLabels: {app: db}}
          template:
            metadata: {labels: {app: db}}
            spec: {containers: [{name: main, image: "slow"}]}
      quick/manual.yaml: |
        apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: manual}
        spec:
          updateStrategy: {type: OnDelete}
          selector: {matchLabels: {app: manual}}
          template:
            metadata: {labels: {app: manual}}
            spec: {containers: [{name: main, image: "stuck"}]}
      quick/canary.yaml: |
        apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: canary}
        spec:
          replicas: 2
          updateStrategy: {rollingUpdate: {partition: 1}}
          selector: {matchLabels: {app: canary}}
          template:
            metadata: {labels: {app: canary}}
            spec: {containers: [{name: main, image: "canary:1"}]}
      quick/others.yaml: |
        apiVersion: batch/v1
        kind: CronJob
        metadata: {name: nightly}
        spec:
          schedule: "0 0 * * *"
          jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: failing}]}}}}
        ---
        {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: manual}, spec: {minAvailable: 1, selector: {matchLabels: {app: manual}}}}
        ---
        {apiVersion: v1, kind: Pod, metadata: {name: ready}, spec: {containers: [{name: main, image: web}], volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}
        ---
        {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
      crashing/pod.yaml: |
        {apiVersion: v1, kind: Pod, metadata: {name: crashing}, spec: {containers: [{name: main, image: failing}]}}
- include: include/shop-repository.yaml
- apply: |
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: slow}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: slow
      targetNamespace: default
      prune: true
      wait: true
      timeout: 30s
      retryInterval: 20s
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: quick}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: quick
      targetNamespace: default
      prune: true
      wait: true
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: crashing}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: crashing
      targetNamespace: default
      prune: true
      wait: true
- advance: 35s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: slow}
    status:
      conditions: {contains: [{type: Healthy, message: "...DaemonSet/default/agent status: 'InProgress'..."}]}
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: slow}
    status:
      conditions: {contains: [{type: Healthy, message: "...ReplicaSet/default/pool status: 'InProgress'..."}]}
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: slow}
    status:
      conditions: {contains: [{type: Healthy, message: "...StatefulSet/default/db status: 'InProgress'..."}]}
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: quick}
    status:
      conditions: {contains: [{type: Ready, status: "True"}]}
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: crashing}
    status:
      conditions:
        contains:
        - {type: Healthy, message: "failed early due to stalled resources: [Pod/default/crashing status: 'Failed']"}
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      quick/canary.yaml: |
        apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: canary}
        spec:
          replicas: 2
          updateStrategy: {rollingUpdate: {partition: 1}}
          selector: {matchLabels: {app: canary}}
          template:
            metadata: {labels: {app: canary}}
            spec: {containers: [{name: main, image: "canary:2"}]}
- advance: 20s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: slow}
    status:
      conditions: {contains: [{type: Ready, status: "True"}]}
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: quick}
    status:
      conditions: {contains: [{type: Ready, status: "True"}]}
      history: [{totalReconciliations: 1}, {totalReconciliations: 1}]
  - {apiVersion: v1, kind: Pod, metadata: {name: canary-0}, spec: {containers: [{image: "canary:1"}]}}
