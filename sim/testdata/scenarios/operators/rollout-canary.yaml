apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A canary goes through its weights and pauses, is promoted by hand, and keeps enough pods available.
steps:
- apply: |
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: rollouts.argoproj.io}
    spec:
      group: argoproj.io
      names: {kind: Rollout, plural: rollouts}
      scope: Namespaced
      versions:
      - name: v1alpha1
        served: true
        storage: true
        subresources: {status: {}, scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.HPAReplicas, labelSelectorPath: .status.selector}}
        schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {name: web}
    spec:
      replicas: 4
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec: {containers: [{name: main, image: "registry.test/web:1"}]}
      strategy:
        canary:
          steps: [{setWeight: 25}, {pause: {}}, {setWeight: 75}, {pause: {duration: 10m}}]
- advance: 10s
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web}, status: {phase: Healthy, currentStepIndex: 4, availableReplicas: 4}}
- never:
  - {apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web}, status: {availableReplicas: '<3'}}
  - {apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web}, status: {replicas: '>5'}}
- patch: {resource: rollout/web, merge: {spec: {template: {spec: {containers: [{name: main, image: "registry.test/web:2"}]}}}}}
# The progress deadline does not count during a pause.
- advance: 1h
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web}, status: {phase: Paused, message: CanaryPauseStep, currentStepIndex: 1}}
  - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {labels: {app: web}}, spec: {replicas: 3, template: {spec: {containers: [{image: "registry.test/web:1"}]}}}}
  - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {labels: {app: web}}, spec: {replicas: 1, template: {spec: {containers: [{image: "registry.test/web:2"}]}}}}
- patch: {resource: rollout/web, subresource: status, merge: {status: {pauseConditions: null}}}
- advance: 9m
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web}, status: {phase: Paused, currentStepIndex: 3}}
  - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {labels: {app: web}}, spec: {replicas: 1, template: {spec: {containers: [{image: "registry.test/web:1"}]}}}}
  - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {labels: {app: web}}, spec: {replicas: 3, template: {spec: {containers: [{image: "registry.test/web:2"}]}}}}
- advance: 2m
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web}, status: {phase: Healthy, currentStepIndex: 4}}
  - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {labels: {app: web}}, spec: {replicas: 0, template: {spec: {containers: [{image: "registry.test/web:1"}]}}}}
  - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {labels: {app: web}}, spec: {replicas: 4, template: {spec: {containers: [{image: "registry.test/web:2"}]}}}}
# An abort returns to the stable version, and a retry starts at the first step.
- patch: {resource: rollout/web, merge: {spec: {template: {spec: {containers: [{name: main, image: "registry.test/web:3"}]}}}}}
- advance: 1m
- patch: {resource: rollout/web, subresource: status, merge: {status: {abort: true}}}
- advance: 1m
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web}, status: {phase: Degraded, message: "RolloutAborted: Rollout aborted update to revision 3"}}
  - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {labels: {app: web}}, spec: {replicas: 4, template: {spec: {containers: [{image: "registry.test/web:2"}]}}}}
  - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {labels: {app: web}}, spec: {replicas: 0, template: {spec: {containers: [{image: "registry.test/web:3"}]}}}}
- patch: {resource: rollout/web, subresource: status, merge: {status: {abort: false}}}
- advance: 1m
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web}, status: {phase: Paused, currentStepIndex: 1}}
  - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {labels: {app: web}}, spec: {replicas: 1, template: {spec: {containers: [{image: "registry.test/web:3"}]}}}}
- patch: {resource: rollout/web, subresource: status, merge: {status: {promoteFull: true}}}
- advance: 1m
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web}, status: {phase: Healthy, promoteFull: null}}
  - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {labels: {app: web}}, spec: {replicas: 0, template: {spec: {containers: [{image: "registry.test/web:2"}]}}}}
  - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {labels: {app: web}}, spec: {replicas: 4, template: {spec: {containers: [{image: "registry.test/web:3"}]}}}}
