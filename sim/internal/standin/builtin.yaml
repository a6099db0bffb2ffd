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

- group: postgresql.cnpg.io
  kinds: [Cluster]
  after: 20s
  status:
    phase: Cluster in healthy state
    instances: $(spec.instances|1)
    readyInstances: $(spec.instances|1)
    currentPrimary: $(metadata.name)-1
    writeService: $(metadata.name)-rw
    readService: $(metadata.name)-r
    conditions:
    - {<<: *ready, reason: ClusterIsReady}
    - {<<: *ready, type: cnpg.io/hibernation, reason: Hibernated, $if: "metadata.annotations[cnpg.io/hibernation]=on"}
  creates:
  - &postgresUser
    $unless: spec.bootstrap.initdb.secret|spec.bootstrap.recovery.secret|spec.bootstrap.pg_basebackup.secret
    apiVersion: v1
    kind: Secret
    metadata: {name: $(metadata.name)-app}
    type: kubernetes.io/basic-auth
    stringData: {
      username: placeholder, user: placeholder, password: placeholder, dbname: placeholder, host: placeholder, port: placeholder,
      pgpass: placeholder, uri: placeholder, jdbc-uri: placeholder, fqdn-uri: placeholder, fqdn-jdbc-uri: placeholder}
  - {<<: *postgresUser, $if: spec.enableSuperuserAccess=true, $unless: spec.superuserSecret, metadata: {name: $(metadata.name)-superuser}}
  - apiVersion: v1
    kind: Secret
    metadata: {name: $(metadata.name)-ca}
    stringData: {ca.crt: placeholder, ca.key: placeholder}
  - &postgresCertificate
    $unless: spec.certificates.serverTLSSecret
    apiVersion: v1
    kind: Secret
    metadata: {name: $(metadata.name)-server}
    type: kubernetes.io/tls
    stringData: {tls.crt: placeholder, tls.key: placeholder}
  - {<<: *postgresCertificate, $unless: spec.certificates.replicationTLSSecret, metadata: {name: $(metadata.name)-replication}}
  - &postgresService
    apiVersion: v1
    kind: Service
    metadata: {name: $(metadata.name)-rw}
    spec:
      selector: {cnpg.io/cluster: $(metadata.name)}
      ports: [{name: postgres, port: 5432}]
  - {<<: *postgresService, metadata: {name: $(metadata.name)-ro}}
  - {<<: *postgresService, metadata: {name: $(metadata.name)-r}}
- group: postgresql.cnpg.io
  kinds: [Pooler]
  status: {instances: $(spec.instances|1)}
  creates:
  - apiVersion: v1
    kind: Service
    metadata: {name: $(metadata.name)}
    spec:
      selector: {cnpg.io/poolerName: $(metadata.name)}
      ports: [{name: pgbouncer, port: 5432}]

- group: keda.sh
  kinds: [ScaledObject]
  status: &kedaStatus
    conditions:
    - {<<: *ready, reason: ScaledObjectReady}
    - <<: *ready
      type: Paused
      reason: ScaledObjectPaused
      $if: &kedaPaused metadata.annotations[autoscaling.keda.sh/paused]=true|metadata.annotations[autoscaling.keda.sh/paused-replicas]
  creates:
  # No trigger can be measured here, so the HPA goes by the CPU load that a PodBehavior gives the pods.
  - &kedaAutoscaler
    $unless: *kedaPaused
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata:
      name: $(spec.advanced.horizontalPodAutoscalerConfig.name)
    spec:
      scaleTargetRef:
        apiVersion: $(spec.scaleTargetRef.apiVersion|'apps/v1')
        kind: $(spec.scaleTargetRef.kind|'Deployment')
        name: $(spec.scaleTargetRef.name)
      minReplicas: $(spec.minReplicaCount!=0|1)
      maxReplicas: $(spec.maxReplicaCount|100)
      behavior: $(spec.advanced.horizontalPodAutoscalerConfig.behavior)
      metrics: [{type: Resource, resource: {name: cpu, target: {type: AverageValue, averageValue: 100m}}}]
  - <<: *kedaAutoscaler
    metadata: {$unless: spec.advanced.horizontalPodAutoscalerConfig.name, name: keda-hpa-$(metadata.name)}
- group: keda.sh
  kinds: [ScaledJob]
  status: *kedaStatus

- &crossplane
  group: "*.crossplane.io"
  kinds: ["*"]
  status:
    conditions: [{<<: *ready, reason: Available}, {<<: *ready, type: Synced, reason: ReconcileSuccess}]
  creates:
  - apiVersion: v1
    kind: Secret
    metadata:
      name: $(spec.writeConnectionSecretToRef.name)
      namespace: $(spec.writeConnectionSecretToRef.namespace)
      annotations: {gitopsim.dev/any-key: "true"}
- {<<: *crossplane, group: "*.upbound.io"}
- {group: "*.cnrm.cloud.google.com", kinds: ["*"], status: {observedGeneration: $(metadata.generation), conditions: [{<<: *ready, reason: UpToDate}]}}
