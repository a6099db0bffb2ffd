apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: The tracking finalizer does not block the deletion of a deleted Job's pods.
steps:
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: long}
    spec: {image: "long*", runFor: 1h}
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
- advance: 5s
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: default, finalizers: [batch.kubernetes.io/job-tracking]}
- delete: {resource: job/work, namespace: default}
- advance: 5s
- absent:
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: default, labels: {app: work}}
