# The templates of constraints.yaml.
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: nolatest}
spec:
  crd: {spec: {names: {kind: NoLatest}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package nolatest
      violation[{"msg": "NoLatest is violated"}] {
        container := input.review.object.spec.containers[_]
        endswith(container.image, ":latest")
      }
---
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: ownregistry}
spec:
  crd: {spec: {names: {kind: OwnRegistry}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package ownregistry
      violation[{"msg": "OwnRegistry is violated"}] {
        container := input.review.object.spec.containers[_]
        allowed := [prefix | prefix := ["registry.test/", "mirror.test/"][_]; startswith(container.image, prefix)]
        count(allowed) == 0
      }
---
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: noprivileged}
spec:
  crd: {spec: {names: {kind: NoPrivileged}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package noprivileged
      violation[{"msg": "NoPrivileged is violated"}] {
        container := input.review.object.spec.containers[_]
        container.securityContext.privileged
      }
---
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: noroot}
spec:
  crd: {spec: {names: {kind: NoRoot}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package noroot
      violation[{"msg": "NoRoot is violated"}] {
        container := input.review.object.spec.containers[_]
        container.securityContext.runAsUser == 0
      }
---
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: fewcapabilities}
spec:
  crd: {spec: {names: {kind: FewCapabilities}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package fewcapabilities
      violation[{"msg": "FewCapabilities is violated"}] {
        container := input.review.object.spec.containers[_]
        added := {name | name := container.securityContext.capabilities.add[_]}
        count(added - {"NET_BIND_SERVICE"}) > 0
      }
---
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: nohostports}
spec:
  crd: {spec: {names: {kind: NoHostPorts}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package nohostports
      violation[{"msg": "NoHostPorts is violated"}] {
        container := input.review.object.spec.containers[_]
        container.ports[_].hostPort > 0
      }
---
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: nohostpath}
spec:
  crd: {spec: {names: {kind: NoHostPath}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package nohostpath
      violation[{"msg": "NoHostPath is violated"}] {
        input.review.object.spec.volumes[_].hostPath
      }
---
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: namedapp}
spec:
  crd: {spec: {names: {kind: NamedApp}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package namedapp
      violation[{"msg": "NamedApp is violated"}] {
        not regex.match("^[a-z0-9-]+$", object.get(input.review.object.metadata, ["labels", "app"], ""))
      }
---
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: nohostnetwork}
spec:
  crd: {spec: {names: {kind: NoHostNetwork}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    code: [{engine: K8sNativeValidation, source: {validations: [{expression: "!variables.anyObject.spec.?hostNetwork.orValue(false)"}]}}]
---
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: notty}
spec:
  crd: {spec: {names: {kind: NoTTY}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    code: [{engine: K8sNativeValidation, source: {validations: [{expression: "variables.anyObject.spec.containers.all(c, !has(c.tty))"}]}}]
---
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: nonodeport}
spec:
  crd: {spec: {names: {kind: NoNodePort}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package nonodeport
      violation[{"msg": "NoNodePort is violated"}] {
        input.review.object.spec.type == "NodePort"
      }
---
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: fewreplicas}
spec:
  crd: {spec: {names: {kind: FewReplicas}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package fewreplicas
      violation[{"msg": "FewReplicas is violated"}] {
        input.review.object.spec.replicas > 50
      }
---
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: nopasswords}
spec:
  crd: {spec: {names: {kind: NoPasswords}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package nopasswords
      violation[{"msg": "NoPasswords is violated"}] {
        input.review.object.data[key]
        contains(lower(key), "password")
      }
---
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: shortname}
spec:
  crd: {spec: {names: {kind: ShortName}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package shortname
      violation[{"msg": "ShortName is violated"}] {
        count(input.review.object.metadata.name) > 40
      }
---
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: onlyhttps}
spec:
  crd: {spec: {names: {kind: OnlyHTTPS}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package onlyhttps
      violation[{"msg": "OnlyHTTPS is violated"}] {
        not input.review.object.spec.tls
      }
