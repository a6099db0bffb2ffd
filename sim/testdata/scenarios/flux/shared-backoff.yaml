apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: An error is tried again at about 2, 5, 11, 23 and 47 s, and later every 15 minutes. A pass that succeeds resets the delay.
with: [flux]
steps:
- include: include/shop-chart.yaml
- apply: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      values: {text: '{{ fail "not today" }}'}
- advance: 2s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      failures: 1
- advance: 3s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      failures: 2
- advance: 6s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      failures: 3
- advance: 12s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      failures: 4
- advance: 24s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      failures: 5
- advance: 1s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      failures: 6
      installFailures: null
      observedGeneration: -1
# The 11th attempt is at 25m35s, and four more follow within an hour.
- advance: 25m
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      failures: 11
- advance: 1h
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      failures: 15
- patch: {resource: helmrelease/web, merge: {spec: {values: null}}}
- advance: 2s
- patch: {resource: helmrelease/web, merge: {spec: {values: {text: '{{ fail "not today" }}'}}}}
- advance: 3s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      failures: 3
      upgradeFailures: null
      observedGeneration: 2
