apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: webhookstandins.gitopsim.dev
spec:
  group: gitopsim.dev
  scope: Cluster
  names: {kind: WebhookStandIn, plural: webhookstandins, singular: webhookstandin}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - {name: Webhook, type: string, jsonPath: .spec.webhook}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        description: WebhookStandIn says what an admission webhook would deny, if its code could run.
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [webhook]
            properties:
              webhook:
                description: The name of a webhook in a validating or mutating webhook configuration.
                type: string
                minLength: 1
              code:
                description: The HTTP status of a denial. The default is 403.
                type: integer
                minimum: 400
                maximum: 599
              deny:
                description: What is denied. The messages of all the rules that match are given, a line each.
                type: array
                items:
                  type: object
                  required: [match]
                  properties:
                    match:
                      description: CEL that is true to deny, over object, oldObject, request, namespaceObject and authorizer.
                      type: string
                    message:
                      description: The webhook's words.
                      type: string
                    messageExpression:
                      description: CEL that gives the words instead of message.
                      type: string
