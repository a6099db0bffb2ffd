description: A change that adds a template and its constraint to one app never syncs.
origin: https://git.example.com/acme/policies.git
exit: 1
verdicts: {policies: refused}
findings: [SkipDryRunOnMissingResource]
commits:
- apps/all.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: policies, namespace: argocd}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/acme/policies.git", path: policies}
      destination: {server: "https://kubernetes.default.svc", namespace: default}
      syncPolicy: {automated: {prune: true}}
  policies/settings.yaml: |
    {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
- policies/template.yaml: |
    apiVersion: templates.gatekeeper.sh/v1
    kind: ConstraintTemplate
    metadata: {name: needsowner}
    spec:
      crd: {spec: {names: {kind: NeedsOwner}}}
      targets:
      - target: admission.k8s.gatekeeper.sh
        rego: |
          package needsowner
          violation[{"msg": "it has no owner"}] { not input.review.object.metadata.labels.owner }
  policies/owner.yaml: |
    apiVersion: constraints.gatekeeper.sh/v1beta1
    kind: NeedsOwner
    metadata: {name: owner}
    spec: {enforcementAction: deny, match: {kinds: [{kinds: [Deployment]}], namespaces: [default]}}
