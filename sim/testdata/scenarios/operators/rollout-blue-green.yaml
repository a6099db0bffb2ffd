apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A blue-green Rollout previews a version, switches the active Service when promoted, and rolls back at once.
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
      replicas: 3
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec: {containers: [{name: main, image: "registry.test/web:1"}]}
      strategy:
        blueGreen: {activeService: web, previewService: preview, previewReplicaCount: 1, autoPromotionEnabled: false}
- advance: 1s
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web}, status: {phase: Degraded, message: 'InvalidSpec: The Rollout "web" is invalid: spec.strategy.blueGreen.activeService: Invalid value: "web": service "web" not found'}}
- apply: |
    {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}
    ---
    {apiVersion: v1, kind: Service, metadata: {name: preview}, spec: {selector: {app: web}, ports: [{port: 80}]}}
- advance: 10s
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web}, status: {phase: Healthy}}
  - {apiVersion: v1, kind: Endpoints, metadata: {name: web}, subsets: [{addresses: [{}, {}, {}]}]}
- patch: {resource: rollout/web, merge: {spec: {template: {spec: {containers: [{name: main, image: "registry.test/web:2"}]}}}}}
- advance: 1m
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web}, status: {phase: Paused, message: BlueGreenPause}}
  - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {labels: {app: web}}, spec: {replicas: 3, template: {spec: {containers: [{image: "registry.test/web:1"}]}}}}
  - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {labels: {app: web}}, spec: {replicas: 1, template: {spec: {containers: [{image: "registry.test/web:2"}]}}}}
  - {apiVersion: v1, kind: Endpoints, metadata: {name: web}, subsets: [{addresses: [{}, {}, {}]}]}
  - {apiVersion: v1, kind: Endpoints, metadata: {name: preview}, subsets: [{addresses: [{}]}]}
- patch: {resource: rollout/web, subresource: status, merge: {status: {pauseConditions: null}}}
- advance: 10s
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web}, status: {phase: Healthy}}
  - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {labels: {app: web}}, spec: {replicas: 3, template: {spec: {containers: [{image: "registry.test/web:1"}]}}}}
  - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {labels: {app: web}}, spec: {replicas: 3, template: {spec: {containers: [{image: "registry.test/web:2"}]}}}}
  - {apiVersion: v1, kind: Endpoints, metadata: {name: web}, subsets: [{addresses: [{}, {}, {}]}]}
# The old version still has its pods, so going back needs no promotion.
- patch: {resource: rollout/web, merge: {spec: {template: {spec: {containers: [{name: main, image: "registry.test/web:1"}]}}}}}
- advance: 1s
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web}, status: {phase: Healthy}}
- advance: 40s
- expect:
  - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {labels: {app: web}}, spec: {replicas: 3, template: {spec: {containers: [{image: "registry.test/web:1"}]}}}}
  - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {labels: {app: web}}, spec: {replicas: 0, template: {spec: {containers: [{image: "registry.test/web:2"}]}}}}
- delete: {resource: rollout/web}
- advance: 10s
- expect:
  - {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web, rollouts-pod-template-hash: null}}}
