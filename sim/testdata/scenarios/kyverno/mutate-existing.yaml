apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A change to a ConfigMap mutates the Deployments that a rule targets, although the rule fails for one of them.
with: [kyverno]
steps:
- apply: |
    apiVersion: kyverno.io/v1
    kind: ClusterPolicy
    metadata: {name: reload}
    spec:
      rules:
      - name: restart
        match: {any: [{resources: {kinds: [ConfigMap], names: [settings], operations: [UPDATE]}}]}
        mutate:
          targets:
          - apiVersion: apps/v1
            kind: Deployment
            namespace: "{{ request.namespace }}"
            name: "w*"
            preconditions: {all: [{key: "{{ target.spec.selector.matchLabels.app }}", operator: Equals, value: web}]}
          patchStrategicMerge:
            spec: {template: {metadata: {annotations: {colour: "{{ target.metadata.name }} is {{ request.object.data.colour }}"}}}}
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec: {containers: [{name: main, image: "web:1"}]}
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: warehouse}
    spec:
      selector: {matchLabels: {name: warehouse}}
      template:
        metadata: {labels: {name: warehouse}}
        spec: {containers: [{name: main, image: "warehouse:1"}]}
    ---
    {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: blue}}
- advance: 5s
- expect:
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, generation: 1}}
- patch: {resource: configmap/settings, merge: {data: {colour: red}}}
- settle: 1m
- expect:
  - {apiVersion: v1, kind: Pod, metadata: {labels: {app: web}, annotations: {colour: web is red}}}
