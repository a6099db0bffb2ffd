apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A PodDisruptionBudget allows disruptions only while enough pods are healthy.
steps:
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: long}
    spec: {image: "long*", runFor: 1h}
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: default}
    spec:
      replicas: 4
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          containers: [{name: main, image: "web:1"}]
    ---
    apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: {name: web, namespace: default}
    spec: {maxUnavailable: 25%, selector: {matchLabels: {app: web}}}
    ---
    apiVersion: batch/v1
    kind: Job
    metadata: {name: work, namespace: default}
    spec:
      template:
        metadata: {labels: {app: work}}
        spec:
          restartPolicy: Never
          containers: [{name: main, image: "long:1"}]
    ---
    apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: {name: work, namespace: default}
    spec: {maxUnavailable: 1, selector: {matchLabels: {app: work}}}
- advance: 1s
- expect:
  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: {name: web, namespace: default}
    status:
      expectedPods: 4
      desiredHealthy: 3
      disruptionsAllowed: 0
      conditions:
      - {type: DisruptionAllowed, status: 'False', reason: InsufficientPods}
- advance: 5s
- expect:
  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: {name: web, namespace: default}
    status:
      currentHealthy: 4
      disruptionsAllowed: 1
      conditions:
      - {type: DisruptionAllowed, status: 'True', reason: SufficientPods}
  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: {name: work, namespace: default}
    status:
      conditions:
      - {reason: SyncFailed, message: jobs.batch does not implement the scale subresource}
