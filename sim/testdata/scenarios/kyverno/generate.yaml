apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Generate rules make objects for new and existing namespaces, and keep them as the rule or the source has them.
with: [kyverno]
steps:
- apply: |
    {apiVersion: v1, kind: Namespace, metadata: {name: old, labels: {team: a}}}
    ---
    {apiVersion: v1, kind: ConfigMap, metadata: {name: ca}, data: {version: "1"}}
- advance: 1s
- apply: |
    apiVersion: kyverno.io/v1
    kind: ClusterPolicy
    metadata: {name: teams}
    spec:
      rules:
      - name: settings
        match: &teams {any: [{resources: {kinds: [Namespace], selector: {matchLabels: {team: "*"}}}}]}
        generate:
          apiVersion: v1
          kind: ConfigMap
          namespace: "{{ request.object.metadata.name }}"
          name: settings
          synchronize: true
          generateExisting: true
          data: {data: {team: "{{ request.object.metadata.labels.team }}"}}
      - name: ca
        match: *teams
        generate: {apiVersion: v1, kind: ConfigMap, namespace: "{{ request.name }}", name: ca, synchronize: true, clone: {namespace: default, name: ca}}
      - name: once
        match: *teams
        generate: {apiVersion: v1, kind: ServiceAccount, namespace: "{{ request.name }}", name: deployer, data: {}}
    ---
    {apiVersion: v1, kind: Namespace, metadata: {name: new, labels: {team: b}}}
- advance: 1s
- expect: &generated
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: old, labels: {generate.kyverno.io/policy-name: teams}}, data: {team: a}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: new}, data: {team: b}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: ca, namespace: new}, data: {version: "1"}}
- expect:
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: deployer, namespace: new}}
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: ca, namespace: old}}

# Only what is synchronized comes back.
- delete: {resource: configmap/settings, namespace: old}
- delete: {resource: serviceaccount/deployer, namespace: new}
- patch: {resource: configmap/settings, namespace: new, merge: {data: {team: edited}}}
- advance: 1s
- expect: *generated
- absent:
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: deployer, namespace: new}}

- patch: {resource: configmap/ca, merge: {data: {version: "2"}}}
- patch: {resource: namespace/old, merge: {metadata: {labels: {team: null}}}}
- advance: 1s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: ca, namespace: new}, data: {version: "2"}}
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: old}}

# A deleted policy takes its data with it, and leaves its clones.
- delete: {resource: clusterpolicy/teams}
- advance: 1s
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: new}}
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: ca, namespace: new}}
