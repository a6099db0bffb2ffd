apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Only deny refuses, every action is audited, and deleting a template ends its constraints.
with: [gatekeeper]
steps:
- include: owner-template.yaml
- apply: |
    {apiVersion: v1, kind: Secret, metadata: {name: older}}
- apply: |
    apiVersion: constraints.gatekeeper.sh/v1beta1
    kind: NeedsLabels
    metadata: {name: a-denies}
    spec: {match: {kinds: [{apiGroups: [""], kinds: [Secret]}], namespaces: [default]}, parameters: {labels: [team]}}
    ---
    apiVersion: constraints.gatekeeper.sh/v1beta1
    kind: NeedsLabels
    metadata: {name: b-scoped}
    spec:
      enforcementAction: scoped
      scopedEnforcementActions:
      - {action: deny, enforcementPoints: [{name: validation.gatekeeper.sh}]}
      - {action: warn, enforcementPoints: [{name: audit.gatekeeper.sh}]}
      match: {kinds: [{kinds: [Secret]}], namespaces: [def*]}
      parameters: {labels: [owner]}
    ---
    apiVersion: constraints.gatekeeper.sh/v1beta1
    kind: NeedsLabels
    metadata: {name: c-warns}
    spec: {enforcementAction: warn, match: {kinds: [{kinds: [Secret]}], namespaces: [default]}, parameters: {labels: [tier]}}
    ---
    apiVersion: constraints.gatekeeper.sh/v1beta1
    kind: NeedsLabels
    metadata: {name: d-dryrun}
    spec: {enforcementAction: dryrun, match: {kinds: [{kinds: [Secret]}], namespaces: [default]}, parameters: {labels: [cost]}}

# The lines are sorted by message, and not by constraint.
- apply: &bare |
    {apiVersion: v1, kind: Secret, metadata: {name: bare}}
  fails: |-
    Error from server (Forbidden): error when creating "STDIN": admission webhook "validation.gatekeeper.sh" denied the request: [b-scoped] label owner is missing
    [a-denies] label team is missing
- apply: |
    {apiVersion: v1, kind: Secret, metadata: {name: labelled, labels: {team: a, owner: b}}}
- patch: {resource: secret/older, merge: {stringData: {a: b}}}
  fails: "...[a-denies] label team is missing"
- advance: 1m
- expect:
  - apiVersion: constraints.gatekeeper.sh/v1beta1
    kind: NeedsLabels
    metadata: {name: a-denies}
    status:
      byPod: {contains: [{enforced: true, observedGeneration: 1}]}
      auditTimestamp: "2026-01-01T12:01:00Z"
      totalViolations: 1
      violations: [{kind: Secret, namespace: default, name: older, message: label team is missing, enforcementAction: deny}]
  - apiVersion: constraints.gatekeeper.sh/v1beta1
    kind: NeedsLabels
    metadata: {name: b-scoped}
    status: {violations: [{name: older, enforcementAction: scoped, enforcementActions: [warn]}]}
  - {apiVersion: constraints.gatekeeper.sh/v1beta1, kind: NeedsLabels, metadata: {name: d-dryrun}, status: {totalViolations: 2}}

# A deletion is not judged.
- delete: {resource: secret/older}
- settle: 10m
- expect:
  - {apiVersion: constraints.gatekeeper.sh/v1beta1, kind: NeedsLabels, metadata: {name: a-denies}, status: {totalViolations: 0, violations: []}}
- delete: {resource: constrainttemplate/needslabels}
- apply: *bare
- advance: 1s
- absent:
  - {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: needslabels.constraints.gatekeeper.sh}}
