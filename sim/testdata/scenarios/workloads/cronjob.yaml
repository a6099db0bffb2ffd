apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: CronJobs keep a bounded history and follow their concurrency policies.
steps:
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: long}
    spec: {image: "long*", runFor: 1h}
    ---
    apiVersion: batch/v1
    kind: CronJob
    metadata: {name: quick, namespace: default}
    spec:
      schedule: '* * * * *'
      successfulJobsHistoryLimit: 1
      jobTemplate:
        spec:
          template:
            metadata: {labels: {app: quick}}
            spec:
              restartPolicy: Never
              containers: [{name: main, image: "work:1"}]
    ---
    apiVersion: batch/v1
    kind: CronJob
    metadata: {name: forbid, namespace: default}
    spec:
      schedule: '* * * * *'
      concurrencyPolicy: Forbid
      jobTemplate:
        spec:
          template:
            metadata: {labels: {app: forbid}}
            spec:
              restartPolicy: Never
              containers: [{name: main, image: "long:1"}]
    ---
    apiVersion: batch/v1
    kind: CronJob
    metadata: {name: replace, namespace: default}
    spec:
      schedule: '* * * * *'
      concurrencyPolicy: Replace
      jobTemplate:
        spec:
          template:
            metadata: {labels: {app: replace}}
            spec:
              restartPolicy: Never
              containers: [{name: main, image: "long:1"}]
    ---
    apiVersion: batch/v1
    kind: CronJob
    metadata: {name: allow, namespace: default}
    spec:
      schedule: '* * * * *'
      jobTemplate:
        spec:
          template:
            metadata: {labels: {app: allow}}
            spec:
              restartPolicy: Never
              containers: [{name: main, image: "long:1"}]
    ---
    apiVersion: batch/v1
    kind: CronJob
    metadata: {name: idle, namespace: default}
    spec:
      schedule: '* * * * *'
      suspend: true
      jobTemplate:
        spec:
          template:
            metadata: {labels: {app: idle}}
            spec:
              restartPolicy: Never
              containers: [{name: main, image: "work:1"}]
- advance: 3m30s
- expect:
  - apiVersion: batch/v1
    kind: CronJob
    metadata: {name: quick, namespace: default}
    status: {active: null, lastScheduleTime: '...:03:00Z', lastSuccessfulTime: '...:03:06Z'}
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {name: quick}
    reason: SawCompletedJob
    message: 'Saw completed job: quick-..., condition: Complete'
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {name: quick}
    reason: SuccessfulDelete
    message: 'Deleted job quick-...'
  - apiVersion: batch/v1
    kind: CronJob
    metadata: {name: forbid, namespace: default}
    status: {active: [{kind: Job}], lastScheduleTime: '...:01:00Z'}
  - apiVersion: batch/v1
    kind: CronJob
    metadata: {name: replace, namespace: default}
    status: {active: [{kind: Job}], lastScheduleTime: '...:03:00Z'}
  - apiVersion: batch/v1
    kind: CronJob
    metadata: {name: allow, namespace: default}
    status: {active: [{kind: Job}, {kind: Job}, {kind: Job}]}
  - apiVersion: batch/v1
    kind: CronJob
    metadata: {name: idle, namespace: default}
    status: {lastScheduleTime: null}
- patch:
    resource: cronjob/idle
    namespace: default
    merge: {spec: {suspend: false}}
- advance: 1s
- expect:
  - apiVersion: batch/v1
    kind: CronJob
    metadata: {name: idle, namespace: default}
    status: {lastScheduleTime: '...:03:00Z'}
