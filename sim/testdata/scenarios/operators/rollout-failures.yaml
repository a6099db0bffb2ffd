apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A failed analysis aborts a Rollout, pods that never become ready time it out, and Argo CD shows each phase.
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
    {apiVersion: gitopsim.dev/v1alpha1, kind: PodBehavior, metadata: {name: slow}, spec: {image: "*/web:2", container: analysis, runFor: 2m, exitCode: 1}}
    ---
    {apiVersion: gitopsim.dev/v1alpha1, kind: PodBehavior, metadata: {name: broken}, spec: {image: "*/web:3", neverReady: true}}
- commit:
    repo: https://git.example.com/shop.git
    files:
      web.yaml: |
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
              steps: [{setWeight: 50}, {analysis: {templates: [{templateName: errors}]}}, {pause: {duration: 60}}]
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/shop.git", path: .}
      destination: {name: in-cluster, namespace: default}
- sync: {app: shop}
- advance: 20s
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop, namespace: argocd}, status: {health: {status: Healthy}}}
- patch: {resource: rollout/web, merge: {spec: {template: {spec: {containers: [{name: main, image: "registry.test/web:2"}]}}}}}
- advance: 1m
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop, namespace: argocd}, status: {health: {status: Progressing}}}
  - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {labels: {app: web}}, spec: {replicas: 2, template: {spec: {containers: [{image: "registry.test/web:2"}]}}}}
- advance: 2m
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop, namespace: argocd}, status: {health: {status: Degraded}}}
  - {apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web}, status: {abort: true, message: "...Step-based analysis phase error/failed"}}
  - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {labels: {app: web}}, spec: {replicas: 4, template: {spec: {containers: [{image: "registry.test/web:1"}]}}}}
  - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {labels: {app: web}}, spec: {replicas: 0, template: {spec: {containers: [{image: "registry.test/web:2"}]}}}}
- patch: {resource: rollout/web, merge: {spec: {template: {spec: {containers: [{name: main, image: "registry.test/web:3"}]}}}}}
- advance: 9m
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop, namespace: argocd}, status: {health: {status: Progressing}}}
- advance: 2m
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop, namespace: argocd}, status: {health: {status: Degraded}}}
  - {apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web}, status: {message: "ProgressDeadlineExceeded: ...", availableReplicas: 3}}
- patch: {resource: rollout/web, merge: {spec: {template: {spec: {containers: [{name: main, image: "registry.test/web:4"}]}}}}}
- advance: 40s
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop, namespace: argocd}, status: {health: {status: Suspended}}}
- advance: 1m
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop, namespace: argocd}, status: {health: {status: Healthy}}}
  - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {labels: {app: web}}, spec: {replicas: 4, template: {spec: {containers: [{image: "registry.test/web:4"}]}}}}
