apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: An Indexed Job runs its indexes two at a time, and is deleted after ttlSecondsAfterFinished.
steps:
- apply: |
    apiVersion: batch/v1
    kind: Job
    metadata: {name: work, namespace: default}
    spec:
      completions: 3
      parallelism: 2
      completionMode: Indexed
      ttlSecondsAfterFinished: 30
      template:
        metadata: {labels: {app: work}}
        spec:
          restartPolicy: Never
          containers: [{name: main, image: "work:1"}]
- advance: 3s
- expect:
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: work, namespace: default}
    status: {active: 2}
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: default, labels: {batch.kubernetes.io/job-completion-index: '1'}}
    spec: {hostname: work-1, containers: [{env: [{name: JOB_COMPLETION_INDEX}]}]}
- advance: 6s
- expect:
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: work, namespace: default}
    status: {active: 1, succeeded: 2, completedIndexes: '0,1'}
- advance: 6s
- expect:
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: work, namespace: default}
    status:
      succeeded: 3
      completedIndexes: 0-2
      active: null
      conditions:
      - {type: SuccessCriteriaMet, reason: CompletionsReached}
      - {type: Complete, status: 'True', message: Reached expected number of succeeded pods}
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {name: work}
    reason: Completed
    message: 'Job completed'
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: default, labels: {batch.kubernetes.io/job-completion-index: '2'}, finalizers: null}
- advance: 35s
- absent:
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: work, namespace: default}
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: default, labels: {app: work}}
