apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A webhook behind a Service fails while no pod is ready, and then denies as its stand-in says.
steps:
- apply: |
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata: {name: gatekeeper}
    webhooks:
    - name: validation.gatekeeper.sh
      admissionReviewVersions: [v1]
      sideEffects: None
      timeoutSeconds: 3
      clientConfig: {service: {namespace: default, name: gatekeeper, path: /v1/admit}}
      rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [secrets]}]
      matchConditions: [{name: not-exempt, expression: 'object.metadata.name != "exempt"'}]
- apply: &unowned |
    {apiVersion: v1, kind: Secret, metadata: {name: unowned}}
  fails: >-
    Error from server (InternalError): error when creating "STDIN": Internal error occurred: failed calling webhook "validation.gatekeeper.sh": failed to call webhook:
    Post "https://gatekeeper.default.svc:443/v1/admit?timeout=3s": service "gatekeeper" not found
- apply: |
    {apiVersion: v1, kind: Secret, metadata: {name: exempt}}
- apply: |
    apiVersion: v1
    kind: Service
    metadata: {name: gatekeeper}
    spec: {selector: {app: gatekeeper}, ports: [{port: 443}]}
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: gatekeeper, labels: {app: gatekeeper}}
    spec: {containers: [{name: main, image: gatekeeper}]}
- apply: *unowned
  fails: '...no endpoints available for service "gatekeeper"'
- advance: 5s
- apply: |
    {apiVersion: v1, kind: Secret, metadata: {name: unjudged}}
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: WebhookStandIn
    metadata: {name: owners}
    spec: {webhook: validation.gatekeeper.sh, deny: [{match: "object.(", message: never}]}
  fails: '...spec.deny[0].match: Invalid value: "object.(": compilation failed...'
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: WebhookStandIn
    metadata: {name: owners}
    spec:
      webhook: validation.gatekeeper.sh
      deny:
      - match: '!has(object.metadata.labels) || !("owner" in object.metadata.labels)'
        messageExpression: '"[must-have-owner] " + object.metadata.name + " has no owner"'
- apply: *unowned
  fails: '...admission webhook "validation.gatekeeper.sh" denied the request: [must-have-owner] unowned has no owner'
- apply: |
    {apiVersion: v1, kind: Secret, metadata: {name: owned, labels: {owner: shop}}}
- delete: {resource: pod/gatekeeper, namespace: default}
- patch:
    resource: validatingwebhookconfiguration/gatekeeper
    json: [{op: replace, path: /webhooks/0/failurePolicy, value: Ignore}]
- apply: *unowned
