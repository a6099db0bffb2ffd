apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: RollingSync syncs a step at a time and maxUpdate Applications at a time, for each new commit.
profile: stock
steps:
- commit:
    repo: https://git.example.com/fleet.git
    files:
      dev/web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: dev}
        spec:
          selector: {matchLabels: {app: dev}}
          template:
            metadata: {labels: {app: dev}}
            spec: {containers: [{name: main, image: "web:1"}]}
      eu/web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: eu}
        spec:
          selector: {matchLabels: {app: eu}}
          template:
            metadata: {labels: {app: eu}}
            spec: {containers: [{name: main, image: "web:1"}]}
      us/web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: us}
        spec:
          selector: {matchLabels: {app: us}}
          template:
            metadata: {labels: {app: us}}
            spec: {containers: [{name: main, image: "web:1"}]}
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: slow}
    spec: {image: "web:*", readyAfter: 20s}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: fleet, namespace: argocd}
    spec:
      strategy:
        type: RollingSync
        rollingSync:
          steps:
          - matchExpressions: [{key: env, operator: In, values: [dev]}]
          - matchExpressions: [{key: env, operator: NotIn, values: [dev]}]
            maxUpdate: 50%
      generators:
      - list: {elements: [{env: dev}, {env: eu}, {env: us}]}
      template:
        metadata: {name: '{{env}}', labels: {env: '{{env}}'}}
        spec:
          project: default
          source: {repoURL: "https://git.example.com/fleet.git", path: '{{env}}'}
          destination: {name: in-cluster, namespace: default}
          syncPolicy: {automated: {prune: true}}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: fleet, namespace: argocd}
    status:
      applicationStatus:
      - {application: dev, step: '1', status: Progressing}
      - {application: eu, step: '2', status: Waiting}
      - {application: us, step: '2', status: Waiting}
  - apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: fleet, namespace: argocd}
    status: {health: {status: Progressing, message: ApplicationSet is performing rollout of step 1}}
- advance: 22s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: fleet, namespace: argocd}
    status:
      applicationStatus:
      - {application: dev, step: '1', status: Healthy}
      - {application: eu, step: '2', status: Progressing}
      - {application: us, step: '2', status: Waiting}
- advance: 45s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: fleet, namespace: argocd}
    status:
      applicationStatus:
      - {application: dev, step: '1', status: Healthy}
      - {application: eu, step: '2', status: Healthy}
      - {application: us, step: '2', status: Healthy}
  - apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: fleet, namespace: argocd}
    status: {health: {status: Healthy}}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: us, namespace: argocd}
    spec: {syncPolicy: {automated: {enabled: false}}}
    status:
      history: [{initiatedBy: {username: applicationset-controller, automated: true}}]
- commit:
    repo: https://git.example.com/fleet.git
    files:
      dev/web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: dev}
        spec:
          selector: {matchLabels: {app: dev}}
          template:
            metadata: {labels: {app: dev}}
            spec: {containers: [{name: main, image: "web:2"}]}
      eu/web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: eu}
        spec:
          selector: {matchLabels: {app: eu}}
          template:
            metadata: {labels: {app: eu}}
            spec: {containers: [{name: main, image: "web:2"}]}
- refresh: {app: dev}
- refresh: {app: eu}
- refresh: {app: us}
- advance: 10s
# The commit changes nothing for us, so it has no need to wait.
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: fleet, namespace: argocd}
    status:
      applicationStatus:
      - {application: dev, step: '1', status: Progressing}
      - {application: eu, step: '2', status: Waiting}
      - {application: us, step: '2', status: Healthy}
- settle: 10m
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: fleet, namespace: argocd}
    status:
      applicationStatus:
      - {application: dev, step: '1', status: Healthy}
      - {application: eu, step: '2', status: Healthy}
      - {application: us, step: '2', status: Healthy}
