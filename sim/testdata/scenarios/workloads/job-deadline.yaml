apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: >-
  Suspending a Job deletes its pods without counting a failure, and stops activeDeadlineSeconds from counting.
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
      activeDeadlineSeconds: 30
      template:
        metadata: {labels: {app: work}}
        spec:
          restartPolicy: Never
          containers: [{name: main, image: "long:1"}]
- advance: 20s
- patch:
    resource: job/work
    namespace: default
    merge: {spec: {suspend: true}}
- advance: 1m
- expect:
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: work, namespace: default}
    status:
      active: null
      failed: null
      conditions:
      - {type: Suspended, status: 'True', reason: JobSuspended}
- absent:
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: default, labels: {app: work}}
- patch:
    resource: job/work
    namespace: default
    merge: {spec: {suspend: false}}
- advance: 25s
- expect:
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: work, namespace: default}
    status: {active: 1}
- advance: 10s
- expect:
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: work, namespace: default}
    status:
      failed: 1
      conditions:
      - {type: Suspended, status: 'False', reason: JobResumed}
      - {type: FailureTarget, reason: DeadlineExceeded}
      - {type: Failed, status: 'True', reason: DeadlineExceeded, message: 'Job was active longer than specified deadline'}
