apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A policy injects a container, which the built-in plugins then complete; custom resources can be changed too.
steps:
- apply: |
    apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: sidecar}
    spec:
      reinvocationPolicy: Never
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
      mutations:
      - patchType: ApplyConfiguration
        applyConfiguration:
          expression: 'Object{spec: Object.spec{containers: [Object.spec.containers{name: "proxy", image: "proxy:1"}]}}'
    ---
    apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: sidecar}
    spec: {policyName: sidecar}
    ---
    apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: describe}
    spec:
      reinvocationPolicy: Never
      matchConstraints:
        resourceRules: [{apiGroups: [argoproj.io], apiVersions: ["*"], operations: [CREATE], resources: [appprojects]}]
      mutations:
      - patchType: JSONPatch
        jsonPatch:
          expression: '[JSONPatch{op: "add", path: "/spec/description", value: "of " + object.metadata.name}]'
    ---
    apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: describe}
    spec: {policyName: describe}
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: web}
    spec: {containers: [{name: main, image: web}]}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: AppProject
    metadata: {name: shop, namespace: argocd}
    spec: {sourceRepos: ["*"]}
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: default}
    spec:
      containers:
      - {name: main, volumeMounts: [{name: kube-api-access-...}]}
      - {name: proxy, imagePullPolicy: IfNotPresent, volumeMounts: [{name: kube-api-access-...}]}
  - {apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: shop, namespace: argocd}, spec: {description: of shop}}
