apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: LoadBalancer Services and Ingresses get an address after 2 s, unless the noAddresses switch is on.
steps:
- apply: |
    apiVersion: v1
    kind: Service
    metadata: {name: web}
    spec: {type: LoadBalancer, ports: [{port: 80}]}
    ---
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata: {name: web}
    spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}
- advance: 1900ms
- expect:
  - apiVersion: v1
    kind: Service
    metadata: {name: web, namespace: default}
    status: {loadBalancer: {ingress: null}}
  - apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata: {name: web, namespace: default}
    status: {loadBalancer: {ingress: null}}
- advance: 200ms
- expect:
  - apiVersion: v1
    kind: Service
    metadata: {name: web, namespace: default}
    status: {loadBalancer: {ingress: [{ip: 198.18.0.2}]}}
  - apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata: {name: web, namespace: default}
    status: {loadBalancer: {ingress: [{ip: 198.18.0.1}]}}
- apply: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: gitopsim, namespace: kube-system}
    data: {noAddresses: "true"}
    ---
    apiVersion: v1
    kind: Service
    metadata: {name: late}
    spec: {type: LoadBalancer, ports: [{port: 80}]}
- settle: 30m
- expect:
  - apiVersion: v1
    kind: Service
    metadata: {name: late, namespace: default}
    status: {loadBalancer: {ingress: null}}
- apply: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: gitopsim, namespace: kube-system}
    data: {noAddresses: "false"}
- settle: 30m
- expect:
  - apiVersion: v1
    kind: Service
    metadata: {name: late, namespace: default}
    status: {loadBalancer: {ingress: [{ip: 198.18.0.3}]}}
