# A valid object of each kind, and a merge patch that makes it invalid. Each is
# taken through every verb, after the requests of requests.yaml.
- object: {apiVersion: v1, kind: ConfigMap, metadata: {name: specimen, namespace: shop},
    data: {colour: blue}}
  invalid: {data: {"not valid": x}}
- object: {apiVersion: v1, kind: Secret, metadata: {name: specimen, namespace: shop},
    stringData: {password: secret}}
  invalid: {type: kubernetes.io/tls}
- object: {apiVersion: v1, kind: Endpoints, metadata: {name: specimen, namespace: shop},
    subsets: [{addresses: [{ip: 10.0.0.1}], ports: [{port: 80}]}]}
  invalid: {subsets: [{addresses: [{ip: nowhere}]}]}
- object: {apiVersion: v1, kind: Event, metadata: {name: specimen, namespace: shop},
    involvedObject: {kind: Pod, namespace: shop, name: web}, reason: Started, type: Normal}
  invalid: {involvedObject: {namespace: other}}
- object: {apiVersion: v1, kind: LimitRange, metadata: {name: specimen, namespace: shop},
    spec: {limits: [{type: Container, max: {cpu: 2}}]}}
  invalid: {spec: {limits: [{type: Container, max: {cpu: 1}, min: {cpu: 2}}]}}
- object: {apiVersion: v1, kind: Namespace, metadata: {name: specimen},
    spec: {}}
  invalid: {metadata: {labels: {"not valid": x}}}
- object: {apiVersion: v1, kind: Node, metadata: {name: specimen},
    spec: {podCIDR: 10.244.0.0/24}}
  invalid: {spec: {taints: [{key: a, effect: Sometimes}]}}
- object: {apiVersion: v1, kind: PersistentVolume, metadata: {name: specimen},
    spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /data}}}
  invalid: {spec: {accessModes: [Everyone]}}
- object: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: specimen, namespace: shop},
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
  invalid: {spec: {resources: {requests: {storage: 0}}}}
- object: {apiVersion: v1, kind: Pod, metadata: {name: specimen, namespace: shop},
    spec: {containers: [{name: main, image: "web:1", ports: [{containerPort: 80}], resources: {requests: {cpu: 0.5}}}]}}
  invalid: {spec: {activeDeadlineSeconds: -1}}
- object: {apiVersion: v1, kind: PodTemplate, metadata: {name: specimen, namespace: shop},
    template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: "web:1", ports: [{containerPort: 80}], resources: {requests: {cpu: 0.5}}}]}}}
  invalid: {template: {spec: {containers: []}}}
- object: {apiVersion: v1, kind: ReplicationController, metadata: {name: specimen, namespace: shop},
    spec: {template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: "web:1", ports: [{containerPort: 80}], resources: {requests: {cpu: 0.5}}}]}}}}
  invalid: {spec: {replicas: -1}}
- object: {apiVersion: v1, kind: ResourceQuota, metadata: {name: specimen, namespace: shop},
    spec: {hard: {services.loadbalancers: 3}}}
  invalid: {spec: {hard: {cpu: -1}}}
- object: {apiVersion: v1, kind: Service, metadata: {name: specimen, namespace: shop},
    spec: {selector: {app: web}, ports: [{port: 80}]}}
  invalid: {spec: {ports: [{port: 70000, targetPort: 80}]}}
- object: {apiVersion: v1, kind: ServiceAccount, metadata: {name: specimen, namespace: shop},
    automountServiceAccountToken: false}
  invalid: {metadata: {annotations: {"not valid": x}}}
- object: {apiVersion: apps/v1, kind: ControllerRevision, metadata: {name: specimen, namespace: shop},
    revision: 1, data: {spec: {}}}
  invalid: {revision: -1}
- object: {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: specimen, namespace: shop},
    spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: "web:1", ports: [{containerPort: 80}], resources: {requests: {cpu: 0.5}}}]}}}}
  invalid: {spec: {minReadySeconds: -1}}
- object: {apiVersion: apps/v1, kind: Deployment, metadata: {name: specimen, namespace: shop},
    spec: {replicas: 2, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: "web:1", ports: [{containerPort: 80}], resources: {requests: {cpu: 0.5}}}]}}}}
  invalid: {spec: {selector: {matchLabels: {app: other}}}}
- object: {apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: specimen, namespace: shop},
    spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: "web:1", ports: [{containerPort: 80}], resources: {requests: {cpu: 0.5}}}]}}}}
  invalid: {spec: {template: {spec: {restartPolicy: Never}}}}
- object: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: specimen, namespace: shop},
    spec: {serviceName: web, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: "web:1", ports: [{containerPort: 80}], resources: {requests: {cpu: 0.5}}}]}}, volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}
  invalid: {spec: {replicas: -1}}
- object: {apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: specimen, namespace: shop},
    spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3, targetCPUUtilizationPercentage: 60}}
  invalid: {spec: {minReplicas: 5}}
- object: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: specimen, namespace: shop},
    spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3, behavior: {scaleDown: {stabilizationWindowSeconds: 60}}}}
  invalid: {spec: {minReplicas: 5}}
- object: {apiVersion: batch/v1, kind: CronJob, metadata: {name: specimen, namespace: shop},
    spec: {schedule: "0 * * * *", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: "job:1"}]}}}}}}
  invalid: {spec: {schedule: often}}
- object: {apiVersion: batch/v1, kind: Job, metadata: {name: specimen, namespace: shop},
    spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: "job:1"}]}}}}
  invalid: {spec: {backoffLimit: -1}}
- object: {apiVersion: certificates.k8s.io/v1, kind: CertificateSigningRequest, metadata: {name: specimen},
    spec: {signerName: example.com/signer, usages: [client auth], request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlIT01IVUNBUUF3RXpFUk1BOEdBMVVFQXd3SWMzQmxZMmx0Wlc0d1dUQVRCZ2NxaGtqT1BRSUJCZ2dxaGtqTwpQUU1CQndOQ0FBUXIxTG8vVnRFektWdG84d0RBenZkTzA1ZTNHMHdTRTdrc3hDSDlTSVFCanBhcEV6bmV6N0kyCkJVY28rWFZXM0E5QkpJOW5SY0xjME56a2xnYlV0d0Rkb0FBd0NnWUlLb1pJemowRUF3SURTUUF3UmdJaEFPV3kKeEpqR1JhcVVMZ3ErT3FydEg0ZHVRbUFkS1NhbWpjbDNSVmFEZUUzZ0FpRUF0M2xRY29ocHBaRjZDeHNqU056VApjcXZVRkhIM2xMbGxIZS9NTVFoTjBwST0KLS0tLS1FTkQgQ0VSVElGSUNBVEUgUkVRVUVTVC0tLS0tCg==}}
  invalid: {metadata: {labels: {"not valid": x}}}
- object: {apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: specimen, namespace: shop},
    spec: {holderIdentity: me, leaseDurationSeconds: 15, renewTime: "2030-01-01T00:00:00.123456Z"}}
  invalid: {spec: {leaseDurationSeconds: 0}}
- object: {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: specimen, namespace: shop},
    addressType: IPv4, endpoints: [{addresses: [10.0.0.1]}], ports: [{port: 80}]}
  invalid: {endpoints: [{addresses: [nowhere]}]}
- object: {apiVersion: events.k8s.io/v1, kind: Event, metadata: {name: specimen, namespace: shop},
    eventTime: "2030-01-01T00:00:00.000000Z", regarding: {kind: Pod, namespace: shop, name: web}, reportingController: example.com/test, reportingInstance: one, action: Start, reason: Started, type: Normal}
  invalid: {type: Odd}
- object: {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: specimen, namespace: shop},
    spec: {rules: [{host: shop.example.com, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]}}
  invalid: {spec: {rules: [{host: 10.0.0.1}]}}
- object: {apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: specimen},
    spec: {controller: example.com/ingress}}
  invalid: {spec: {controller: plain}}
- object: {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: specimen, namespace: shop},
    spec: {podSelector: {}, ingress: [{ports: [{port: 80}]}]}}
  invalid: {spec: {policyTypes: [Sideways]}}
- object: {apiVersion: networking.k8s.io/v1, kind: IPAddress, metadata: {name: 10.200.0.1},
    spec: {parentRef: {resource: services, namespace: shop, name: web}}}
  invalid: {spec: {parentRef: {resource: "a/b"}}}
- object: {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: specimen},
    handler: runc}
  invalid: {handler: Not_Valid}
- object: {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: specimen, namespace: shop},
    spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}}
  invalid: {spec: {maxUnavailable: 1}}
- object: {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: specimen, namespace: shop},
    rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}
  invalid: {rules: [{verbs: [get], nonResourceURLs: [/healthz]}]}
- object: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: specimen},
    rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}
  invalid: {rules: [{verbs: [get], resources: [pods]}]}
- object: {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: specimen, namespace: shop},
    roleRef: {kind: ClusterRole, name: view}, subjects: [{kind: User, name: ada}]}
  invalid: {subjects: [{kind: Robot, name: ada}]}
- object: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: specimen},
    roleRef: {kind: ClusterRole, name: view}, subjects: [{kind: Group, name: staff}]}
  invalid: {subjects: [{kind: ServiceAccount, name: ada}]}
- object: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: specimen},
    value: 100}
  invalid: {value: 2000000000}
- object: {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: specimen},
    provisioner: example.com/disk}
  invalid: {reclaimPolicy: Recycle}
- object: {apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: specimen},
    spec: {attachRequired: false}}
  invalid: {spec: {fsGroupPolicy: Sometimes}}
- object: {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: specimen},
    spec: {drivers: [{name: disk.example.com, nodeID: one}]}}
  invalid: {spec: {drivers: [{name: "not valid", nodeID: one}]}}
- object: {apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, metadata: {name: specimen, namespace: shop},
    storageClassName: fast, capacity: 1Ti}
  invalid: {capacity: -1}
- object: {apiVersion: storage.k8s.io/v1, kind: VolumeAttachment, metadata: {name: specimen},
    spec: {attacher: disk.example.com, nodeName: one, source: {persistentVolumeName: disk}}}
  invalid: {metadata: {labels: {"not valid": x}}}
- object: {apiVersion: storage.k8s.io/v1, kind: VolumeAttributesClass, metadata: {name: specimen},
    driverName: disk.example.com, parameters: {iops: "100"}}
  invalid: {parameters: null}
- object: {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: specimen},
    spec: {selectors: [{cel: {expression: "true"}}]}}
  invalid: {spec: {selectors: [{}]}}
- object: {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: specimen, namespace: shop},
    spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}
  invalid: {metadata: {labels: {"not valid": x}}}
- object: {apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: specimen, namespace: shop},
    spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}}
  invalid: {metadata: {labels: {"not valid": x}}}
- object: {apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: specimen},
    spec: {driver: gpu.example.com, allNodes: true, pool: {name: all, resourceSliceCount: 1}}}
  invalid: {spec: {pool: {resourceSliceCount: -1}}}
- object: {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: specimen},
    webhooks: [{name: hook.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {service: {namespace: shop, name: hook}}}]}
  invalid: {webhooks: [{name: hook, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {}}]}
- object: {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: specimen},
    webhooks: [{name: hook.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {service: {namespace: shop, name: hook}}}]}
  invalid: {webhooks: [{name: hook.example.com, sideEffects: Some, clientConfig: {}}]}
- object: {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: specimen},
    spec: {matchConstraints: {resourceRules: [{apiGroups: [none.example.com], apiVersions: [v1], operations: [CREATE], resources: [things]}]}, validations: [{expression: "true"}]}}
  invalid: {spec: {validations: [{expression: "1 +"}]}}
- object: {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: specimen},
    spec: {policyName: absent, validationActions: [Deny]}}
  invalid: {spec: {validationActions: [Deny, Warn]}}
- object: {apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: PriorityLevelConfiguration, metadata: {name: specimen},
    spec: {type: Limited, limited: {limitResponse: {type: Reject}}}}
  invalid: {spec: {limited: {lendablePercent: 200}}}
- object: {apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: FlowSchema, metadata: {name: specimen},
    spec: {priorityLevelConfiguration: {name: exempt}}}
  invalid: {spec: {matchingPrecedence: -1}}
- object: {apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.local.example.com},
    spec: {group: local.example.com, version: v1, groupPriorityMinimum: 100, versionPriority: 10}}
  invalid: {spec: {versionPriority: 0}}
- object: {apiVersion: example.com/v1, kind: Widget, metadata: {name: specimen, namespace: shop},
    spec: {colour: blue}}
  invalid: {spec: {size: 99}}
- object: {apiVersion: example.com/v1beta1, kind: Widget, metadata: {name: specimen, namespace: shop},
    spec: {colour: red}}
  invalid: {spec: {colour: 7}}
