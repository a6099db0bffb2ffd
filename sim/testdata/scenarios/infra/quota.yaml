apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: >-
  A ResourceQuota counts objects that existed before it, and stops counting those that finish or are deleted.
steps:
- apply: |
    apiVersion: v1
    kind: Pod
    metadata: {name: task}
    spec:
      restartPolicy: Never
      containers: [{name: main, image: app, resources: {requests: {cpu: 100m}}}]
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      replicas: 0
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          containers: [{name: main, image: app}]
    ---
    apiVersion: v1
    kind: ResourceQuota
    metadata: {name: small}
    spec: {hard: {pods: "1", requests.cpu: "1", configmaps: "5", count/deployments.apps: "1"}}
- advance: 1s
- expect:
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: small, namespace: default}
    status: {used: {pods: "1", requests.cpu: 100m, configmaps: "1", count/deployments.apps: "1"}}
- apply: |
    apiVersion: v1
    kind: Pod
    metadata: {name: extra}
    spec:
      containers: [{name: main, image: app, resources: {requests: {cpu: 100m}}}]
  fails: "...exceeded quota..."
- delete: {resource: deployment/web}
- settle: 30m
- expect:
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: small, namespace: default}
    status: {used: {pods: "0", requests.cpu: "0", count/deployments.apps: "0"}}
