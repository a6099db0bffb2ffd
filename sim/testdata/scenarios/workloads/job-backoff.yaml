apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A Job's failed pods are replaced after 10 s and then 20 s, until backoffLimit is exceeded.
steps:
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: fails}
    spec: {image: "fails*", exitCode: 3}
    ---
    apiVersion: batch/v1
    kind: Job
    metadata: {name: never, namespace: default}
    spec:
      backoffLimit: 2
      template:
        metadata: {labels: {app: never}}
        spec:
          restartPolicy: Never
          containers: [{name: main, image: "fails:1"}]
- advance: 13s
- expect:
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: never, namespace: default}
    status: {failed: 1, active: null}
- advance: 4s
- expect:
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: never, namespace: default}
    status: {failed: 1, active: 1}
- advance: 21s
- expect:
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: never, namespace: default}
    status: {failed: 2, active: null}
- advance: 22s
- expect:
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: never, namespace: default}
    status:
      failed: 3
      conditions:
      - {type: FailureTarget, reason: BackoffLimitExceeded}
      - {type: Failed, status: 'True', reason: BackoffLimitExceeded, message: 'Job has reached the specified backoff limit'}
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {name: never}
    reason: BackoffLimitExceeded
    message: 'Job has reached the specified backoff limit'
    type: Warning
