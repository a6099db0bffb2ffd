apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Immutable fields and CEL rules are refused in the words of Kubernetes 1.34.
profile: stock
steps:
- apply: |
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: db}
    spec:
      selector: {matchLabels: {app: db}}
      template: {metadata: {labels: {app: db}}, spec: {containers: [{name: main, image: db}]}}
- patch: {resource: statefulset/db, merge: {spec: {serviceName: db, podManagementPolicy: Parallel}}}
  fails: 'The StatefulSet "db" is invalid: spec: Forbidden: updates to statefulset spec for fields other than ... are forbidden'
- patch: {resource: storageclass/standard, merge: {parameters: {tier: fast}}}
  fails: 'The StorageClass "standard" is invalid: parameters: Forbidden: updates to parameters are forbidden.'
- apply: |
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: widgets.example.com}
    spec:
      group: example.com
      scope: Namespaced
      names: {kind: Widget, plural: widgets}
      versions:
      - name: v1
        served: true
        storage: true
        schema:
          openAPIV3Schema:
            type: object
            properties:
              spec:
                type: object
                x-kubernetes-validations: [{rule: self.size < 5, message: too big}]
                properties:
                  size: {type: integer, minimum: 1, x-kubernetes-validations: [{rule: self != 3, message: 'not: three'}]}
- apply: '{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {size: 9}}'
  fails: '...spec: Invalid value: "object": too big'
- apply: '{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {size: 3}}'
  fails: '...spec.size: Invalid value: "integer": not: three'
- apply: '{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {size: 0}}'
  fails: '...spec.size: Invalid value: 0: spec.size in body should be greater than or equal to 1'
