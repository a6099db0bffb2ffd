# 15 policies, which the fleet passes. Ten are for pods.
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: no-latest}
spec:
  validationFailureAction: Enforce
  rules:
  - name: no-latest
    match: {any: [{resources: {kinds: [Pod]}}]}
    validate: {pattern: {spec: {containers: [{image: "*:* & !*:latest"}]}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: no-privileged}
spec:
  validationFailureAction: Enforce
  rules:
  - name: no-privileged
    match: {any: [{resources: {kinds: [Pod]}}]}
    validate: {pattern: {spec: {containers: [{=(securityContext): {=(privileged): "false"}}]}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: no-host-path}
spec:
  validationFailureAction: Enforce
  rules:
  - name: no-host-path
    match: {any: [{resources: {kinds: [Pod]}}]}
    validate: {pattern: {spec: {=(volumes): [{X(hostPath): "null"}]}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: named-app}
spec:
  validationFailureAction: Enforce
  rules:
  - name: named-app
    match: {any: [{resources: {kinds: [Pod]}}]}
    validate: {anyPattern: [{metadata: {labels: {app.kubernetes.io/name: "?*"}}}, {metadata: {labels: {app: "?*"}}}]}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: few-capabilities}
spec:
  validationFailureAction: Enforce
  rules:
  - name: few-capabilities
    match: {any: [{resources: {kinds: [Pod]}}]}
    validate:
      deny:
        conditions:
          all:
          - key: "{{ request.object.spec.[initContainers, containers][].securityContext.capabilities.add[] }}"
            operator: AnyNotIn
            value: [NET_BIND_SERVICE]
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: own-registry}
spec:
  validationFailureAction: Enforce
  rules:
  - name: own-registry
    match: {any: [{resources: {kinds: [Pod]}}]}
    preconditions: {all: [{key: "{{ request.operation }}", operator: NotEquals, value: DELETE}]}
    validate:
      foreach:
      - list: images.containers.*
        deny: {conditions: {all: [{key: "{{ element.registry }}", operator: NotEquals, value: registry.test}]}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: no-host-network}
spec:
  validationFailureAction: Enforce
  rules:
  - name: no-host-network
    match: {any: [{resources: {kinds: [Pod]}}]}
    celPreconditions: [{name: not-deleted, expression: "request.operation != 'DELETE'"}]
    validate: {cel: {expressions: [{expression: "!object.spec.?hostNetwork.orValue(false)"}]}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: baseline}
spec:
  validationFailureAction: Enforce
  rules:
  - name: baseline
    match: {any: [{resources: {kinds: [Pod]}}]}
    validate: {podSecurity: {level: baseline, version: latest}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: cost-label}
spec:
  validationFailureAction: Enforce
  rules:
  - name: cost-label
    match: {any: [{resources: {kinds: [Pod]}}]}
    mutate: {patchStrategicMerge: {metadata: {labels: {+(cost-centre): "{{ request.namespace }}"}}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: no-node-port}
spec:
  validationFailureAction: Enforce
  rules:
  - name: no-node-port
    match: {any: [{resources: {kinds: [Service]}}]}
    validate: {pattern: {spec: {=(type): "!NodePort"}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: several-replicas}
spec:
  validationFailureAction: Enforce
  rules:
  - name: several-replicas
    match: {any: [{resources: {kinds: [Deployment]}}]}
    validate: {pattern: {spec: {replicas: ">1"}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: ingress-class}
spec:
  validationFailureAction: Enforce
  rules:
  - name: ingress-class
    match: {any: [{resources: {kinds: [Ingress]}}]}
    validate: {pattern: {spec: {ingressClassName: "?*"}}}
---
apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata: {name: no-host-ports}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}]}
  validations:
  - expression: object.spec.containers.all(c, c.?ports.orValue([]).all(p, !has(p.hostPort)))
---
apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata: {name: no-external-ips}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [services]}]}
  validations:
  - expression: "!has(object.spec.externalIPs)"
---
apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata: {name: no-recreate}
spec:
  matchConstraints: {resourceRules: [{apiGroups: ["apps"], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments]}]}
  validations:
  - expression: object.spec.strategy.type != 'Recreate'
