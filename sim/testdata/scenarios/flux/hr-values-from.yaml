apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: The forms of targetPath, and what valuesFrom says when it cannot be read.
steps:
- include: include/shop-chart.yaml
- apply: |
    apiVersion: v1
    kind: Secret
    metadata: {name: keys}
    stringData: {list: "a,b", json: '{"a": [1, 2]}', quoted: '"7"', red: red, broken: "a: [b"}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      valuesFrom:
      - {kind: Secret, name: keys, valuesKey: json, targetPath: raw, literal: true}
      - {kind: Secret, name: keys, valuesKey: quoted, targetPath: count}
      - {kind: Secret, name: keys, valuesKey: red, targetPath: colour}
      - {kind: Secret, name: keys, valuesKey: nothing, optional: true}
      values: {colour: green}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: missing}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      valuesFrom: [{kind: Secret, name: later}]
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: keyless}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      valuesFrom: [{kind: Secret, name: keys}]
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: comma}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      valuesFrom: [{kind: Secret, name: keys, valuesKey: list, targetPath: x}]
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: malformed}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      valuesFrom: [{kind: Secret, name: keys, valuesKey: broken, optional: true}]
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: mistyped}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      values: {colour: 7}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: unchecked}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      install: {disableSchemaValidation: true}
      values: {colour: 7}
- advance: 8s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {values: '{"colour":"green","count":"7","raw":"{\"a\": [1, 2]}"}'}}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: missing}
    status:
      conditions:
        contains:
        - {type: Reconciling, status: "True", reason: Progressing, message: "Fulfilling prerequisites"}
        - {type: Ready, status: "False", reason: ValuesError, message: "could not resolve Secret chart values reference 'default/later' with key 'values.yaml': secrets \"later\" not found"}
      observedGeneration: -1
  - {apiVersion: v1, kind: Event, metadata: {namespace: default}, involvedObject: {name: missing}, type: Warning, reason: ValuesError, message: "could not resolve Secret chart values reference 'default/..."}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: keyless}
    status:
      conditions:
        contains:
        - {type: Ready, status: "False", reason: ValuesError, message: "could not resolve Secret chart values reference 'default/keys' with key 'values.yaml': key not found"}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: comma}
    status:
      conditions:
        contains:
        - {type: Ready, status: "False", reason: ValuesError, message: "could not resolve Secret chart values reference 'default/keys' with key 'list': key \"b\" has no value"}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: malformed}
    status:
      conditions:
        contains:
        - {type: Ready, status: "False", reason: ValuesError, message: "could not resolve optional Secret chart values reference 'default/keys' with key 'broken': error converting YAML to JSON: ..."}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: mistyped}
    status:
      conditions:
        contains:
        - {type: Ready, status: "False", reason: InstallFailed, message: "...: values don't meet the specifications of the schema(s) in the following chart(s):\nshop:\n- at '/colour': got number, want string"}
      failures: '>=2'
      installFailures: null
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: unchecked}, data: {colour: "7"}}

# The backoff finds the Secret.
- apply: |
    apiVersion: v1
    kind: Secret
    metadata: {name: later}
    stringData: {values.yaml: "colour: pink"}
- advance: 20s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: missing}, data: {colour: pink}}

# preserveValues keeps a value that the spec has dropped.
- patch: {resource: helmrelease/unchecked, merge: {spec: {upgrade: {preserveValues: true, disableSchemaValidation: true}, values: {colour: null, size: 2}}}}
- advance: 5s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: unchecked}
    status:
      conditions:
      - {type: Ready, status: "True", reason: UpgradeSucceeded}
      - {type: Released, status: "True"}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: unchecked}, data: {values: '{"colour":7,"size":2}'}}
