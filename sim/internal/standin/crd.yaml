apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: operatorstandins.gitopsim.dev
spec:
  group: gitopsim.dev
  scope: Cluster
  names: {kind: OperatorStandIn, plural: operatorstandins, singular: operatorstandin}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - {name: Group, type: string, jsonPath: .spec.group}
    - {name: Kinds, type: string, jsonPath: .spec.kinds}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        description: OperatorStandIn says what an operator would do with its custom resources, if it ran.
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [group, kinds]
            properties:
              group:
                description: The API group of the custom resources.
                type: string
              kinds:
                description: Their kinds.
                type: array
                minItems: 1
                items: {type: string}
              clusterScoped:
                description: The kinds have no namespace. It matters only where their CRD is assumed.
                type: boolean
              after:
                description: How long the operator takes after each change to an object's spec.
                type: string
                pattern: '^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h)){1,4}$'
              status:
                description: The status that an object reaches, with $(path) for its own fields.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              creates:
                description: The manifests that the operator makes for an object, with $(path) for its fields.
                type: array
                items: {type: object, x-kubernetes-preserve-unknown-fields: true}
              keep:
                description: What is created outlives the object.
                type: boolean
