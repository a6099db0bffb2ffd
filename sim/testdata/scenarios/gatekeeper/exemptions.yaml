apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Gatekeeper's namespace and what the Config excludes are exempt, and so is what a real installation's webhooks leave out.
with: [gatekeeper]
steps:
- include: owner-template.yaml
- apply: |
    apiVersion: constraints.gatekeeper.sh/v1beta1
    kind: NeedsLabels
    metadata: {name: owner}
    spec: {match: {kinds: [{kinds: [Secret]}]}, parameters: {labels: [owner]}}
    ---
    {apiVersion: v1, kind: Secret, metadata: {name: bare, namespace: gatekeeper-system}}
- apply: &system |
    {apiVersion: v1, kind: Secret, metadata: {name: bare, namespace: kube-system}}
  fails: "...[owner] label owner is missing"
- apply: |
    apiVersion: config.gatekeeper.sh/v1alpha1
    kind: Config
    metadata: {name: config, namespace: gatekeeper-system}
    spec: {match: [{processes: ["*"], excludedNamespaces: [kube-*]}]}
- apply: *system
- apply: &ignored |
    {apiVersion: v1, kind: Namespace, metadata: {name: legacy, labels: {admission.gatekeeper.sh/ignore: "true"}}}
  fails: '..."check-ignore-label.gatekeeper.sh" denied the request: Only exempt namespace can have the admission.gatekeeper.sh/ignore label'
- patch:
    resource: deployment/gatekeeper-controller-manager
    namespace: gatekeeper-system
    strategic: {spec: {template: {spec: {containers: [{name: manager, args: [--exempt-namespace-prefix=leg]}]}}}}
- apply: *ignored
- apply: |
    {apiVersion: v1, kind: Secret, metadata: {name: bare, namespace: legacy}}

# The webhook's Service does not exist, so a call would fail. Only its selector is used.
- apply: |
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata: {name: gatekeeper-validating-webhook-configuration}
    webhooks:
    - name: validation.gatekeeper.sh
      admissionReviewVersions: [v1]
      sideEffects: None
      failurePolicy: Fail
      clientConfig: {service: {namespace: gatekeeper-system, name: gatekeeper-webhook-service}}
      objectSelector: {matchExpressions: [{key: unchecked, operator: DoesNotExist}]}
      rules: [{apiGroups: ["*"], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: ["*"]}]
    ---
    {apiVersion: v1, kind: Secret, metadata: {name: skipped, labels: {unchecked: "yes"}}}
    ---
    {apiVersion: v1, kind: Secret, metadata: {name: owned, labels: {owner: me}}}
- apply: |
    {apiVersion: v1, kind: Secret, metadata: {name: bare}}
  fails: 'Error from server (Forbidden): error when creating "STDIN": admission webhook "validation.gatekeeper.sh" denied the request: [owner] label owner is missing'
