apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: >-
  The built-in operator stand-ins write a status and create Secrets, unless the noStandIns switch is on.
steps:
- apply: |
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: certificates.cert-manager.io, annotations: {api-approved.kubernetes.io: unapproved}}
    spec:
      group: cert-manager.io
      scope: Namespaced
      names: {kind: Certificate, plural: certificates}
      versions:
      - name: v1
        served: true
        storage: true
        subresources: {status: {}}
        schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
    ---
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: sealedsecrets.bitnami.com, annotations: {api-approved.kubernetes.io: unapproved}}
    spec:
      group: bitnami.com
      scope: Namespaced
      names: {kind: SealedSecret, plural: sealedsecrets}
      versions:
      - name: v1
        served: true
        storage: true
        subresources: {status: {}}
        schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
    ---
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: httproutes.gateway.networking.k8s.io, annotations: {api-approved.kubernetes.io: unapproved}}
    spec:
      group: gateway.networking.k8s.io
      scope: Namespaced
      names: {kind: HTTPRoute, plural: httproutes}
      versions:
      - name: v1
        served: true
        storage: true
        subresources: {status: {}}
        schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
    ---
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: prometheuses.monitoring.coreos.com, annotations: {api-approved.kubernetes.io: unapproved}}
    spec:
      group: monitoring.coreos.com
      scope: Namespaced
      names: {kind: Prometheus, plural: prometheuses}
      versions:
      - name: v1
        served: true
        storage: true
        subresources: {status: {}}
        schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
- apply: |
    apiVersion: cert-manager.io/v1
    kind: Certificate
    metadata: {name: web}
    spec: {secretName: web-tls}
    ---
    apiVersion: bitnami.com/v1
    kind: SealedSecret
    metadata: {name: db}
    spec: {encryptedData: {password: AgBy}}
    ---
    apiVersion: gateway.networking.k8s.io/v1
    kind: HTTPRoute
    metadata: {name: web}
    spec: {parentRefs: [{name: inner}, {name: outer}]}
    ---
    apiVersion: monitoring.coreos.com/v1
    kind: Prometheus
    metadata: {name: main}
    spec: {}
- advance: 15s
- expect:
  - {apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: web, namespace: default}, status: {conditions: [{type: Ready, status: "True", observedGeneration: 1}]}}
  - {apiVersion: v1, kind: Secret, metadata: {name: db, namespace: default}, data: {password: cGxhY2Vob2xkZXI=}}
  - {apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: web, namespace: default}, status: {parents: [{parentRef: {name: inner}}, {parentRef: {name: outer}}]}}
  - {apiVersion: monitoring.coreos.com/v1, kind: Prometheus, metadata: {name: main, namespace: default}, status: {availableReplicas: 1}}
- delete: {resource: certificate/web, namespace: default}
- delete: {resource: sealedsecret/db, namespace: default}
- apply: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: gitopsim, namespace: kube-system}
    data: {noStandIns: "true"}
    ---
    apiVersion: cert-manager.io/v1
    kind: Certificate
    metadata: {name: late}
    spec: {secretName: late-tls}
- advance: 15s
- expect:
  - {apiVersion: v1, kind: Secret, metadata: {name: web-tls, namespace: default}, type: kubernetes.io/tls}
- absent:
  - {apiVersion: v1, kind: Secret, metadata: {name: db, namespace: default}}
  - {apiVersion: v1, kind: Secret, metadata: {name: late-tls, namespace: default}}
