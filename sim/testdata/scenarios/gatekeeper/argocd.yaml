apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Argo CD can sync a template with its constraint only if it skips the dry run. A denial fails a sync, and a mutation is drift.
with: [gatekeeper]
steps:
- commit:
    repo: https://git.example.com/platform.git
    files:
      template.yaml: |
        apiVersion: templates.gatekeeper.sh/v1
        kind: ConstraintTemplate
        metadata: {name: noloadbalancer}
        spec:
          crd: {spec: {names: {kind: NoLoadBalancer}}}
          targets:
          - target: admission.k8s.gatekeeper.sh
            rego: |
              package noloadbalancer
              violation[{"msg": "use an Ingress"}] { input.review.object.spec.type == "LoadBalancer" }
      constraint.yaml: |
        apiVersion: constraints.gatekeeper.sh/v1beta1
        kind: NoLoadBalancer
        metadata: {name: everywhere}
        spec: {match: {kinds: [{kinds: [Service]}]}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: platform, namespace: argocd}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/platform.git", path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, retry: {limit: 0}}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: platform, namespace: argocd}
    status: {operationState: {phase: Failed, message: "...NoLoadBalancer..."}}
- absent:
  - {apiVersion: templates.gatekeeper.sh/v1, kind: ConstraintTemplate, metadata: {name: noloadbalancer}}
- commit:
    repo: https://git.example.com/platform.git
    notify: true
    files:
      constraint.yaml: |
        apiVersion: constraints.gatekeeper.sh/v1beta1
        kind: NoLoadBalancer
        metadata:
          name: everywhere
          annotations: {argocd.argoproj.io/sync-wave: "1", argocd.argoproj.io/sync-options: SkipDryRunOnMissingResource=true}
        spec: {match: {kinds: [{kinds: [Service]}]}}
      mutator.yaml: |
        apiVersion: mutations.gatekeeper.sh/v1
        kind: Assign
        metadata: {name: quiet}
        spec:
          applyTo: [{groups: [""], versions: [v1], kinds: [ConfigMap]}]
          match: {name: settings}
          location: data.level
          parameters: {assign: {value: error}}
- advance: 10s
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: platform, namespace: argocd}, status: {sync: {status: Synced}}}
- commit:
    repo: https://git.example.com/platform.git
    notify: true
    files:
      service.yaml: |
        {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: LoadBalancer, ports: [{port: 80}]}}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: platform, namespace: argocd}
    status: {operationState: {phase: Failed, message: '...admission webhook "validation.gatekeeper.sh" denied the request: [everywhere] use an Ingress...'}}
- commit:
    repo: https://git.example.com/platform.git
    notify: true
    files:
      service.yaml: null
      settings.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {level: debug}}
- advance: 10s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {level: error}}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: platform, namespace: argocd}
    status: {operationState: {phase: Succeeded}, sync: {status: OutOfSync}}
