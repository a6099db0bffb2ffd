apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A push acts as a Receiver would. A source keeps its artifact through a git outage, and recovers by its backoff.
with: [flux]
steps:
- commit: {repo: https://git.example.com/shop.git, files: {a.txt: one}, password: sesame}
- apply: |
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: shop}
    spec: {interval: 1h, url: "https://git.example.com/shop.git", ref: {branch: main}, secretRef: {name: login}}
    ---
    apiVersion: v1
    kind: Secret
    metadata: {name: login}
    stringData: {username: git, password: wrong}
- advance: 2s
- expect:
  - apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: shop}
    status: {artifact: null, conditions: {contains: [{type: FetchFailed, message: "... authentication required..."}]}}
- patch: {resource: secret/login, merge: {stringData: {password: sesame}}}
- advance: 5s
- commit: {repo: https://git.example.com/shop.git, files: {a.txt: two}, message: Second, notify: true}
- advance: 1s
- expect:
  - {apiVersion: v1, kind: Event, metadata: {namespace: default}, reason: NewArtifact, message: stored artifact for commit 'Second'}
- fault: {kind: git-outage, for: 20s}
- advance: 1s
- commit: {repo: https://git.example.com/shop.git, files: {a.txt: three}, message: Third, notify: true}
- advance: 1s
- expect:
  - apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: shop}
    status:
      artifact: {revision: "main@sha1:..."}
      conditions:
      - {type: Reconciling, reason: ProgressingWithRetry, message: reconciliation in progress}
      - {type: Ready, status: "False", message: "failed to checkout and determine revision: unable to list remote for ..."}
      - {type: ArtifactInStorage, status: "True"}
      - {type: FetchFailed, status: "True"}
- advance: 25s
- expect:
  - {apiVersion: v1, kind: Event, metadata: {namespace: default}, reason: NewArtifact, message: stored artifact for commit 'Third'}
