apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A template in Rego makes the CRD of its constraints.
with: [gatekeeper]
steps:
- apply: |
    apiVersion: templates.gatekeeper.sh/v1
    kind: ConstraintTemplate
    metadata: {name: needslabels}
    spec:
      crd:
        spec:
          names: {kind: NeedsLabels}
          validation:
            openAPIV3Schema:
              type: object
              properties: {labels: {type: array, items: {type: string}}}
      targets:
      - target: admission.k8s.gatekeeper.sh
        libs:
        - |
          package lib.labels
          has(object, key) { object.metadata.labels[key] }
        rego: |
          package needslabels
          import data.lib.labels
          violation[{"msg": msg}] {
            key := input.parameters.labels[_]
            not labels.has(input.review.object, key)
            msg := sprintf("label %s is missing", [key])
          }
- advance: 1s
- expect:
  - {apiVersion: templates.gatekeeper.sh/v1, kind: ConstraintTemplate, metadata: {name: needslabels}, status: {created: true}}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata:
      name: needslabels.constraints.gatekeeper.sh
      labels: {gatekeeper.sh/constraint: "yes"}
      ownerReferences: [{kind: ConstraintTemplate, name: needslabels}]
    spec: {scope: Cluster, versions: [{name: v1beta1, storage: true}, {name: v1alpha1}]}
