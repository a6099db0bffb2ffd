apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Tests can be filtered, and a failed test is remediated as a failure of its release.
steps:
- include: include/shop-chart.yaml
- apply: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: empty}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      test: {enable: true}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: filtered}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      test: {enable: true, filters: [{name: filtered-bad, exclude: true}]}
      values: {jobs: {good: {hook: test}, bad: {hook: test, image: failing}}}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      test: {enable: true, timeout: 1m}
      upgrade: {remediation: {remediateLastFailure: true}}
      values: {jobs: {smoke: {hook: test}}}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: tolerant}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      test: {enable: true}
      install: {remediation: {retries: 1, ignoreTestFailures: true}}
      values: {jobs: {smoke: {hook: test, image: failing}}}
- advance: 4s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      conditions:
        contains:
        - {type: Reconciling, status: "True", reason: Progressing, message: "Running 'test' action with timeout of 1m0s"}
        - {type: Ready, status: "Unknown", reason: AwaitingTests, message: "Helm release default/web.v1 with chart shop@1.0.0 is awaiting tests"}
- advance: 20s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: empty}
    status:
      conditions:
        contains:
        - {type: Ready, status: "True", reason: TestSucceeded, message: "...: no test hooks"}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: filtered}
    status:
      conditions:
        contains:
        - {type: Ready, status: "True", reason: TestSucceeded, message: "...: 2 test hooks completed successfully"}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: tolerant}
    status:
      conditions:
      - {type: Ready, status: "False", reason: TestFailed}
      - {type: Released, status: "True"}
      - {type: TestSuccess, status: "False"}
      failures: 1
      installFailures: null
- absent:
  - {apiVersion: batch/v1, kind: Job, metadata: {name: filtered-bad}}
- patch: {resource: helmrelease/web, merge: {spec: {values: {colour: red, jobs: {smoke: {image: failing}}}}}}
- advance: 30s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      conditions:
        contains:
        - {type: Stalled, status: "True", reason: RetriesExceeded, message: "Failed to upgrade after 1 attempt(s)"}
        - {type: Ready, status: "False", reason: RollbackSucceeded}
        - {type: TestSuccess, status: "False", reason: TestFailed}
        - {type: Released, status: "True", reason: UpgradeSucceeded}
      history: [{version: 3, status: deployed}, {version: 2, status: superseded, testHooks: {web-smoke: {phase: Failed}}}, {version: 1}]
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {colour: blue}}

# Turning the tests off removes their condition.
- patch: {resource: helmrelease/tolerant, merge: {spec: {test: {enable: false}}}}
- advance: 5s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: tolerant}
    status:
      conditions:
      - {type: Ready, status: "True", reason: InstallSucceeded}
      - {type: Released, status: "True"}
