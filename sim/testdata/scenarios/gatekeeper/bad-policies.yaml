apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Gatekeeper refuses most mistakes in its own objects, but accepts Rego that does not compile.
with: [gatekeeper]
steps:
- include: owner-template.yaml
- apply: |
    apiVersion: templates.gatekeeper.sh/v1
    kind: ConstraintTemplate
    metadata: {name: other}
    spec:
      crd: {spec: {names: {kind: Broken}}}
      targets: [{target: admission.k8s.gatekeeper.sh, rego: package x}]
  fails: '...the ConstraintTemplate''s name "other" is not equal to the lowercase of CRD''s Kind: "broken"'

# A schema without types is structural only under legacySchema, which is the default before v1.
- apply: |
    apiVersion: templates.gatekeeper.sh/v1
    kind: ConstraintTemplate
    metadata: {name: untyped}
    spec:
      crd: {spec: {names: {kind: Untyped}, validation: {openAPIV3Schema: {properties: {names: {type: array}}}}}}
      targets: [{target: admission.k8s.gatekeeper.sh, rego: "package x\nviolation[{\"msg\": \"no\"}] { false }"}]
  fails: "...invalid ConstraintTemplate: ...Required value..."
- apply: |
    apiVersion: templates.gatekeeper.sh/v1beta1
    kind: ConstraintTemplate
    metadata: {name: untyped}
    spec:
      crd: {spec: {names: {kind: Untyped}, validation: {openAPIV3Schema: {properties: {names: {type: array}}}}}}
      targets: [{target: admission.k8s.gatekeeper.sh, rego: "package x\nviolation[{\"msg\": \"no\"}] { false }"}]
    ---
    apiVersion: templates.gatekeeper.sh/v1
    kind: ConstraintTemplate
    metadata: {name: broken}
    spec:
      crd: {spec: {names: {kind: Broken}}}
      targets: [{target: admission.k8s.gatekeeper.sh, rego: "package x\nviolation[{\"msg\": msg}] { true }"}]
- advance: 1s
- expect:
  - {apiVersion: templates.gatekeeper.sh/v1, kind: ConstraintTemplate, metadata: {name: untyped}, status: {created: true}}
  - apiVersion: templates.gatekeeper.sh/v1
    kind: ConstraintTemplate
    metadata: {name: broken}
    status: {created: false, byPod: {contains: [{errors: [{code: ingest_error, message: "...var msg is unsafe..."}]}]}}
- absent:
  - {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: broken.constraints.gatekeeper.sh}}
- apply: |
    {apiVersion: constraints.gatekeeper.sh/v1beta1, kind: Untyped, metadata: {name: any}, spec: {parameters: {names: [1, a], more: true}}}
- apply: |
    {apiVersion: constraints.gatekeeper.sh/v1beta1, kind: NeedsLabels, metadata: {name: x}, spec: {enforcementAction: block}}
  fails: '...unrecognized enforcementAction: "block" is not within the supported list [deny dryrun warn scoped]'
- apply: |
    {apiVersion: constraints.gatekeeper.sh/v1beta1, kind: NeedsLabels, metadata: {name: x}, spec: {parameters: {labels: owner}}}
  fails: "...spec.parameters.labels...must be of type array..."
- apply: |
    apiVersion: mutations.gatekeeper.sh/v1
    kind: Assign
    metadata: {name: rename}
    spec: {applyTo: [{groups: [""], versions: [v1], kinds: [Pod]}], location: metadata.name, parameters: {assign: {value: x}}}
  fails: "...assign rename can't change metadata"
