# The spec of each built-in OperatorStandIn. An entry with no status only lists kinds that belong to its group.
- group: cert-manager.io
  kinds: [Certificate]
  after: 5s
  status:
    conditions:
    - &ready
      type: Ready
      status: "True"
      reason: Ready
      message: Reported by a stand-in for the operator
      lastTransitionTime: $(now)
      observedGeneration: $(metadata.generation)
  keep: true
  creates:
  - apiVersion: v1
    kind: Secret
    metadata:
      name: $(spec.secretName)
      annotations:
        cert-manager.io/certificate-name: $(metadata.name)
        gitopsim.dev/any-key: {$if: spec.keystores|spec.additionalOutputFormats, $value: "true"}
    type: kubernetes.io/tls
    stringData: {tls.crt: placeholder, tls.key: placeholder, ca.crt: placeholder}
- group: cert-manager.io
  kinds: [Issuer]
  status: &isReady {conditions: [*ready]}
- group: cert-manager.io
  kinds: [ClusterIssuer]
  clusterScoped: true
  status: *isReady

- group: external-secrets.io
  kinds: [ExternalSecret]
  status:
    refreshTime: $(now)
    conditions: [{<<: *ready, reason: SecretSynced}]
  creates:
  - apiVersion: v1
    kind: Secret
    metadata:
      name: $(spec.target.name|metadata.name)
      annotations:
        gitopsim.dev/any-key: {$if: spec.dataFrom|spec.target.template.templateFrom, $value: "true"}
    stringData: {$keys: [spec.data.*.secretKey, spec.target.template.data]}
- group: external-secrets.io
  kinds: [SecretStore, PushSecret]
  status: *isReady
- group: external-secrets.io
  kinds: [ClusterSecretStore, ClusterExternalSecret]
  clusterScoped: true
  status: *isReady

- group: bitnami.com
  kinds: [SealedSecret]
  status:
    observedGeneration: $(metadata.generation)
    conditions: [{<<: *ready, type: Synced, lastUpdateTime: $(now)}]
  creates:
  - apiVersion: v1
    kind: Secret
    metadata:
      name: $(metadata.name)
    stringData: {$keys: [spec.encryptedData, spec.template.data]}

- group: gateway.networking.k8s.io
  kinds: [GatewayClass]
  clusterScoped: true
  status:
    conditions: [&accepted {<<: *ready, type: Accepted, reason: Accepted}]
- group: gateway.networking.k8s.io
  kinds: [Gateway]
  status:
    addresses: [{type: IPAddress, value: 198.18.0.1}]
    conditions: [*accepted, {<<: *ready, type: Programmed, reason: Programmed}]
- group: gateway.networking.k8s.io
  kinds: [HTTPRoute, GRPCRoute, TLSRoute, TCPRoute, UDPRoute]
  status:
    parents:
    - $each: spec.parentRefs
      parentRef: $(item)
      controllerName: gitopsim.dev/stand-in
      conditions: &attached [*accepted, {<<: *ready, type: ResolvedRefs, reason: ResolvedRefs}]
- group: gateway.networking.k8s.io
  kinds: [BackendTLSPolicy]
  status:
    ancestors:
    - $each: spec.targetRefs
      ancestorRef: $(item)
      controllerName: gitopsim.dev/stand-in
      conditions: *attached
- group: gateway.networking.k8s.io
  kinds: [ReferenceGrant]

- group: monitoring.coreos.com
  kinds: [Prometheus, PrometheusAgent, Alertmanager, ThanosRuler]
  after: 10s
  status:
    paused: false
    replicas: &replicas $(spec.replicas|1)
    availableReplicas: *replicas
    updatedReplicas: *replicas
    unavailableReplicas: 0
    conditions: [{<<: *ready, type: Available}, {<<: *ready, type: Reconciled}]
- group: monitoring.coreos.com
  kinds: [ServiceMonitor, PodMonitor, Probe, PrometheusRule, ScrapeConfig, AlertmanagerConfig]
