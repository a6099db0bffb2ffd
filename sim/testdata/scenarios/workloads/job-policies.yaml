apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: podFailurePolicy, backoffLimitPerIndex and successPolicy can each end a Job early.
steps:
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: fails}
    spec: {image: "fails*", exitCode: 3}
    ---
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: long}
    spec: {image: "long*", runFor: 1h}
    ---
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: leader}
    spec: {image: "long*", selector: {matchLabels: {batch.kubernetes.io/job-completion-index: '0'}}, runFor: 5s}
    ---
    apiVersion: batch/v1
    kind: Job
    metadata: {name: fatal, namespace: default}
    spec:
      podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [3]}}]}
      template:
        metadata: {labels: {app: fatal}}
        spec:
          restartPolicy: Never
          containers: [{name: main, image: "fails:1"}]
    ---
    apiVersion: batch/v1
    kind: Job
    metadata: {name: each, namespace: default}
    spec:
      completions: 2
      parallelism: 2
      completionMode: Indexed
      backoffLimitPerIndex: 1
      template:
        metadata: {labels: {app: each}}
        spec:
          restartPolicy: Never
          containers: [{name: main, image: "fails:1"}]
    ---
    apiVersion: batch/v1
    kind: Job
    metadata: {name: led, namespace: default}
    spec:
      completions: 3
      parallelism: 3
      completionMode: Indexed
      successPolicy: {rules: [{succeededIndexes: '0'}]}
      template:
        metadata: {labels: {app: led}}
        spec:
          restartPolicy: Never
          containers: [{name: main, image: "long:1"}]
- advance: 30s
- expect:
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: fatal, namespace: default}
    status:
      failed: 1
      conditions:
      - {type: FailureTarget, reason: PodFailurePolicy}
      - {type: Failed, status: 'True', reason: PodFailurePolicy, message: 'Container main for pod default/fatal-... failed with exit code 3 matching FailJob rule at index 0'}
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: each, namespace: default}
    status:
      failed: 4
      failedIndexes: '0,1'
      conditions:
      - {type: FailureTarget, reason: FailedIndexes}
      - {type: Failed, status: 'True', reason: FailedIndexes, message: 'Job has failed indexes'}
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: led, namespace: default}
    status:
      succeeded: 1
      failed: null
      conditions:
      - {type: SuccessCriteriaMet}
      - {type: Complete, reason: SuccessPolicy, message: Matched rules at index 0}
