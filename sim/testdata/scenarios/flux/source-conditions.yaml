apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: What a source's conditions keep from earlier failures, and the Events of passes that store nothing or add subcharts.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/lib.git
    tag: v1.0.0
    files:
      shop/Chart.yaml: |
        {apiVersion: v2, name: shop, version: 1.0.0, dependencies: [{name: common, version: 1.x, repository: "file://../common"}]}
      common/Chart.yaml: |
        {apiVersion: v2, name: common, version: 1.0.0}
- commit: {repo: "https://git.example.com/shop.git", files: {a.txt: one}}
- apply: |
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: lib}
    spec: {interval: 1h, url: "https://git.example.com/lib.git", ref: {semver: 1.x}}
    ---
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: shop}
    spec: {interval: 1h, url: "https://git.example.com/shop.git", ref: {branch: main}}
    ---
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: HelmChart
    metadata: {name: shop}
    spec: {interval: 1h, chart: ./shop, sourceRef: {kind: GitRepository, name: lib}}
- advance: 3s
- reconcile: {resource: gitrepository/lib}
- patch: {resource: gitrepository/shop, merge: {spec: {include: [{repository: {name: lib}, fromPath: absent}]}}}
- patch: {resource: helmchart/shop, merge: {spec: {valuesFiles: [absent.yaml]}}}
- advance: 1s
- expect:
  - {apiVersion: v1, kind: Event, metadata: {namespace: default}, involvedObject: {name: lib}, reason: ArtifactUpToDate, message: "artifact up-to-date with remote revision: 'v1.0.0@sha1:...'"}
  - {apiVersion: v1, kind: Event, metadata: {namespace: default}, involvedObject: {kind: HelmChart}, reason: ResolvedDependencies, message: resolved 1 chart dependencies}
  - apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: shop}
    status:
      conditions:
      - {type: Reconciling, message: "building artifact: included artifacts differ from last observed includes"}
      - {type: Ready, status: "False", reason: CopyFailure}
      - {type: StorageOperationFailed, reason: CopyFailure}
      - {type: ArtifactInStorage, status: "True"}
- commit: {repo: "https://git.example.com/shop.git", files: {a.txt: two}, notify: true}
- patch: {resource: helmchart/shop, merge: {spec: {sourceRef: {name: absent}}}}
- advance: 1s
- expect:
  - apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: shop}
    status:
      conditions:
        contains:
        - {type: Reconciling, message: "building artifact: new upstream revision 'main@sha1:...'"}
        - {type: ArtifactOutdated, status: "True", reason: NewRevision}
  - apiVersion: source.toolkit.fluxcd.io/v1
    kind: HelmChart
    metadata: {name: shop}
    status:
      conditions:
        contains:
        - {type: Ready, status: "False", reason: SourceUnavailable}
        - {type: BuildFailed, reason: ValuesFilesError}

# A failed fetch stays in Ready while a missing include keeps the pass from fetching.
- patch: {resource: gitrepository/shop, merge: {spec: {ref: {branch: absent}, include: null}}}
- advance: 1s
- patch: {resource: gitrepository/shop, merge: {spec: {ref: {branch: main}, include: [{repository: {name: absent}}]}}}
- advance: 1s
- expect:
  - apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: shop}
    status:
      conditions:
      - {type: Reconciling}
      - {type: Ready, status: "False", reason: GitOperationFailed}
      - {type: FetchFailed}
      - {type: IncludeUnavailable, reason: NotFound}
      - {type: ArtifactInStorage}
- patch: {resource: gitrepository/shop, merge: {spec: {include: null}}}
- advance: 1s
- expect:
  - apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: shop}
    status: {conditions: [{type: Ready, status: "True"}, {type: ArtifactInStorage}]}
