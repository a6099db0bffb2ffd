apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: The health of pods, StatefulSets, Jobs, claims and Services, and of objects that healthChecks names badly.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      crashing/a.yaml: |
        apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: db, namespace: default}
        spec:
          selector: {matchLabels: {app: db}}
          template:
            metadata: {labels: {app: db}}
            spec: {containers: [{name: main, image: "registry.test/broken:1"}]}
      rollout/a.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web, namespace: default}
        spec:
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec: {containers: [{name: main, image: "registry.test/broken:1"}]}
      unschedulable/a.yaml: |
        {apiVersion: v1, kind: Pod, metadata: {name: picky, namespace: default}, spec: {nodeSelector: {disk: tape}, containers: [{name: main, image: "registry.test/picky:1"}]}}
      ended/pod.yaml: |
        {apiVersion: v1, kind: Pod, metadata: {name: broken, namespace: default}, spec: {restartPolicy: Never, containers: [{name: main, image: "registry.test/broken:1"}]}}
      ended/short.yaml: |
        apiVersion: batch/v1
        kind: Job
        metadata: {name: short, namespace: default}
        spec:
          ttlSecondsAfterFinished: 0
          template:
            spec: {restartPolicy: Never, containers: [{name: main, image: "registry.test/short:1"}]}
      ended/paused.yaml: |
        apiVersion: batch/v1
        kind: Job
        metadata: {name: paused, namespace: default}
        spec:
          suspend: true
          template:
            spec: {restartPolicy: Never, containers: [{name: main, image: "registry.test/paused:1"}]}
      ended/service.yaml: |
        {apiVersion: v1, kind: Service, metadata: {name: edge}, spec: {type: LoadBalancer, ports: [{port: 80}]}}
      claim/a.yaml: |
        {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
      named/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}}
- apply: |
    {apiVersion: gitopsim.dev/v1alpha1, kind: PodBehavior, metadata: {name: broken}, spec: {image: "*/broken:1", exitCode: 1}}
    ---
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: shop}
    spec: {interval: 1h, url: "https://git.example.com/shop.git", ref: {branch: main}}
- advance: 2s
- apply: |
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: crashing}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: crashing
      prune: true
      wait: true
      targetNamespace: default
      timeout: 1m
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: rollout}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: rollout
      prune: true
      wait: true
      targetNamespace: default
      timeout: 1m
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: unschedulable}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: unschedulable
      prune: true
      wait: true
      targetNamespace: default
      timeout: 1m
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: ended}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: ended
      prune: true
      wait: true
      targetNamespace: default
      timeout: 1m
- advance: 14s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: crashing}
    status:
      conditions:
        contains:
        - {type: Healthy, status: 'False', reason: HealthCheckFailed, message: "failed early due to stalled resources: [StatefulSet/default/db status: 'Failed']"}
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: rollout}
    status:
      conditions:
        contains:
        - {type: Healthy, status: 'Unknown'}
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: unschedulable}
    status:
      conditions:
        contains:
        - {type: Healthy, status: 'Unknown'}
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: ended}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'True'}
- absent:
  - {apiVersion: batch/v1, kind: Job, metadata: {name: short}}
- apply: |
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: claim}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: claim
      prune: true
      wait: true
      targetNamespace: default
      timeout: 1m
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: named}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: named
      prune: true
      healthChecks: [{kind: Deployment, name: web}]
- advance: 10s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: unschedulable}
    status:
      conditions:
        contains:
        - {type: Healthy, status: 'False', reason: HealthCheckFailed, message: "failed early due to stalled resources: [Pod/default/picky status: 'Failed']"}
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: named}
    status:
      conditions:
        contains:
        - {type: Healthy, status: 'False', reason: HealthCheckFailed, message: 'resource Deployment.apps web is namespace scoped, but namespace is not set'}
- patch: {resource: kustomization/named, merge: {spec: {timeout: 30s, healthChecks: [{apiVersion: example.com/v1, kind: Widget, name: w, namespace: default}]}}}
- advance: 1m
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: rollout}
    status:
      conditions:
        contains:
        - {type: Healthy, status: 'False', reason: HealthCheckFailed, message: "timeout waiting for: [Deployment/default/web status: 'InProgress']"}
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: claim}
    status:
      conditions:
        contains:
        - {type: Healthy, status: 'False', reason: HealthCheckFailed, message: "timeout waiting for: [PersistentVolumeClaim/default/data status: 'InProgress']"}
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: named}
    status:
      conditions:
        contains:
        - {type: Healthy, status: 'False', reason: HealthCheckFailed, message: "timeout waiting for: [Widget/default/w status: 'Unknown': no matches for kind \"Widget\" in group \"example.com\"]"}

# Without checks, the Healthy condition goes.
- patch: {resource: kustomization/named, merge: {spec: {healthChecks: null}}}
- advance: 2s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: named}
    status:
      conditions:
      - {type: Ready, status: 'True'}
