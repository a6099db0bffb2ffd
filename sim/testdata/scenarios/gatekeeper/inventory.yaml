apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: data.inventory holds only the kinds that are synced.
with: [gatekeeper]
steps:
- apply: |
    apiVersion: templates.gatekeeper.sh/v1
    kind: ConstraintTemplate
    metadata: {name: uniquehost}
    spec:
      crd: {spec: {names: {kind: UniqueHost}}}
      targets:
      - target: admission.k8s.gatekeeper.sh
        code:
        - engine: Rego
          source:
            version: v1
            rego: |
              package uniquehost
              violation contains {"msg": sprintf("%s/%s has that host", [namespace, name])} if {
                other := data.inventory.namespace[namespace]["networking.k8s.io/v1"].Ingress[name]
                [namespace, name] != [input.review.namespace, input.review.name]
                other.spec.rules[_].host == input.review.object.spec.rules[_].host
              }
- advance: 1s
- apply: |
    {apiVersion: constraints.gatekeeper.sh/v1beta1, kind: UniqueHost, metadata: {name: hosts}, spec: {match: {kinds: [{kinds: [Ingress]}]}}}
    ---
    {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: first}, spec: {rules: [{host: shop.example.com}]}}
    ---
    {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: second}, spec: {rules: [{host: shop.example.com}]}}
    ---
    apiVersion: syncset.gatekeeper.sh/v1alpha1
    kind: SyncSet
    metadata: {name: ingresses}
    spec: {gvks: [{group: networking.k8s.io, version: v1, kind: Ingress}]}
- advance: 1m
- expect:
  - {apiVersion: constraints.gatekeeper.sh/v1beta1, kind: UniqueHost, metadata: {name: hosts}, status: {totalViolations: 2}}
- delete: {resource: ingress/second}
- apply: |
    {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: third}, spec: {rules: [{host: shop.example.com}]}}
  fails: "...[hosts] default/first has that host"
- advance: 1m
- expect:
  - {apiVersion: constraints.gatekeeper.sh/v1beta1, kind: UniqueHost, metadata: {name: hosts}, status: {totalViolations: 0}}
