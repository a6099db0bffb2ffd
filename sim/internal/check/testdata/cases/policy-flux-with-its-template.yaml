description: With Flux, a change that adds a template and its constraint to one app never syncs.
origin: https://git.example.com/acme/policies.git
exit: 1
verdicts: {policies: refused}
findings: [move it to a Kustomization that depends on]
commits:
- clusters/prod/all.yaml: |
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: flux-system, namespace: flux-system}
    spec: {interval: 1m, url: "https://git.example.com/acme/policies.git", ref: {branch: main}}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: policies, namespace: flux-system}
    spec: {interval: 10m, prune: true, path: ./policies, sourceRef: {kind: GitRepository, name: flux-system}}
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
