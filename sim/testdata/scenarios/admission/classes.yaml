apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Claims and Ingresses get the default class, and an unexpandable claim keeps its size.
steps:
- apply: |
    apiVersion: networking.k8s.io/v1
    kind: IngressClass
    metadata: {name: edge, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}
    spec: {controller: example.com/edge}
    ---
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata: {name: web}
    spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}
    ---
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    ---
    apiVersion: storage.k8s.io/v1
    kind: StorageClass
    metadata: {name: fixed}
    provisioner: example.com/fixed
    ---
    apiVersion: v1
    kind: PersistentVolume
    metadata: {name: disk}
    spec: {storageClassName: fixed, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /disk}}
    ---
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: fixed}
    spec: {storageClassName: fixed, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
- advance: 10s
- expect:
  - {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web, namespace: default}, spec: {ingressClassName: edge}}
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data, namespace: default, finalizers: [kubernetes.io/pvc-protection]}
    spec: {storageClassName: standard}
- patch: {resource: pvc/fixed, namespace: default, merge: {spec: {resources: {requests: {storage: 2Gi}}}}}
  fails: '...only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize'
