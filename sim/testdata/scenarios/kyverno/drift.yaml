apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A mutation is drift if it changes a field that git sets in a tracked object. It is not if it adds a field, or changes only the pods.
with: [kyverno]
steps:
- apply: |
    apiVersion: kyverno.io/v1
    kind: ClusterPolicy
    metadata: {name: mirror}
    spec:
      rules:
      - name: add-label
        match: {any: [{resources: {kinds: [Pod], namespaces: [default]}}]}
        mutate: {patchStrategicMerge: {metadata: {labels: {+(mirrored): "true"}}}}
      - name: use-mirror
        match: {any: [{resources: {kinds: [Pod], namespaces: [default]}}]}
        mutate:
          foreach:
          - list: request.object.spec.containers
            patchStrategicMerge:
              spec:
                containers:
                - name: "{{ element.name }}"
                  image: "{{ regex_replace_all('^docker.io/', element.image, 'mirror.example.com/') }}"
- commit:
    repo: https://git.example.com/shop.git
    files:
      web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec: {containers: [{name: main, image: "docker.io/web:1"}]}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/shop.git", path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}}
- advance: 30s
- expect:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec: {template: {metadata: {labels: {mirrored: "true"}}, spec: {containers: [{image: "mirror.example.com/web:1"}]}}}
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop, namespace: argocd}, status: {sync: {status: OutOfSync}}}

# Without autogen, the Deployment can be as git has it. The label that was added to it stays, and is no drift.
- patch: {resource: clusterpolicy/mirror, merge: {metadata: {annotations: {pod-policies.kyverno.io/autogen-controllers: none}}}}
- sync: {app: shop}
- advance: 1m
- expect:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec: {template: {metadata: {labels: {mirrored: "true"}}, spec: {containers: [{image: "docker.io/web:1"}]}}}
  - {apiVersion: v1, kind: Pod, metadata: {labels: {app: web}}, spec: {containers: [{image: "mirror.example.com/web:1"}]}}
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop, namespace: argocd}, status: {sync: {status: Synced}, health: {status: Healthy}}}
