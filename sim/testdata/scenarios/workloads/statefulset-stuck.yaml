apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: >-
  An OrderedReady rollout stops at its partition, and stays stuck on a broken pod until that pod is deleted.
steps:
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: missing}
    spec: {image: "missing*", pullFails: true}
    ---
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: db, namespace: default}
    spec:
      replicas: 3
      serviceName: db
      updateStrategy: {rollingUpdate: {partition: 2}}
      selector: {matchLabels: {app: db}}
      template:
        metadata: {labels: {app: db}}
        spec:
          containers: [{name: main, image: "db:1"}]
- advance: 1s
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: db-0, namespace: default}
    spec: {hostname: db-0, subdomain: db}
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {name: db}
    reason: SuccessfulCreate
    message: 'Create Pod db-0 in StatefulSet db successful'
- absent:
  - apiVersion: v1
    kind: Pod
    metadata: {name: db-1, namespace: default}
- advance: 10s
- patch:
    resource: statefulset/db
    namespace: default
    strategic: {spec: {template: {spec: {containers: [{name: main, image: "missing:2"}]}}}}
- advance: 10s
- patch:
    resource: statefulset/db
    namespace: default
    strategic: {spec: {template: {spec: {containers: [{name: main, image: "db:3"}]}}}}
- advance: 1m
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: db-2, namespace: default}
    spec: {containers: [{image: "missing:2"}]}
- delete: {resource: pod/db-2, namespace: default}
- delete: {resource: pod/db-0, namespace: default}
- advance: 20s
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: db-0, namespace: default}
    spec: {containers: [{image: "db:1"}]}
  - apiVersion: v1
    kind: Pod
    metadata: {name: db-2, namespace: default}
    spec: {containers: [{image: "db:3"}]}
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: db, namespace: default}
    status: {readyReplicas: 3, currentReplicas: 2, updatedReplicas: 1}
- patch:
    resource: statefulset/db
    namespace: default
    merge: {spec: {updateStrategy: {rollingUpdate: {partition: 0}}}}
- advance: 20s
- expect:
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: db, namespace: default}
    status: {readyReplicas: 3, currentReplicas: 3, updatedReplicas: 3}
- patch:
    resource: statefulset/db
    namespace: default
    strategic: {spec: {template: {spec: {containers: [{name: main, image: "db:1"}]}}}}
- advance: 20s
- expect:
  - apiVersion: apps/v1
    kind: ControllerRevision
    metadata: {namespace: default, labels: {app: db}}
    revision: 4
    data: {spec: {template: {$patch: replace, spec: {containers: [{image: "db:1"}]}}}}
