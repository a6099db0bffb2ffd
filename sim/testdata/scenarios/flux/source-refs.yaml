apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Of the fields of ref, name wins over tag, tag over semver, and semver over branch. A range passes over short tags and pre-releases.
with: [flux]
steps:
- commit: {repo: "https://git.example.com/shop.git", files: {a.txt: one}, tag: v1.9.0}
- commit: {repo: "https://git.example.com/shop.git", files: {a.txt: two}, tag: v1.10.0}
- commit: {repo: "https://git.example.com/shop.git", files: {a.txt: three}, tag: v2}
- commit: {repo: "https://git.example.com/shop.git", files: {a.txt: four}, tag: v1.11.0-rc.1}
- commit: {repo: "https://git.example.com/shop.git", files: {a.txt: five}, tag: 2026.01.05}
- commit: {repo: "https://git.example.com/shop.git", files: {a.txt: six}, branch: master}
- apply: |
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: named}
    spec:
      interval: 1h
      url: https://git.example.com/shop.git
      ref: {name: refs/tags/v1.9.0, tag: v2, semver: "*", branch: main}
    ---
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: tagged}
    spec:
      interval: 1h
      url: https://git.example.com/shop.git
      ref: {tag: v2, semver: "*", branch: main}
    ---
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: range}
    spec:
      interval: 1h
      url: https://git.example.com/shop.git
      ref: {semver: "<2000", branch: main}
    ---
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: candidates}
    spec:
      interval: 1h
      url: https://git.example.com/shop.git
      ref: {semver: "^1.0.0-0"}
    ---
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: dated}
    spec:
      interval: 1h
      url: https://git.example.com/shop.git
      ref: {semver: ">=2026"}
    ---
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: default}
    spec:
      interval: 1h
      url: https://git.example.com/shop.git
    ---
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: pinned}
    spec:
      interval: 1h
      url: https://git.example.com/shop.git
      ref: {commit: "0000000000000000000000000000000000000001", name: refs/heads/main}
- advance: 2s
- expect:
  - apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: named}
    status:
      artifact: {revision: "refs/tags/v1.9.0@sha1:..."}
  - apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: tagged}
    status:
      artifact: {revision: "v2@sha1:..."}
  - apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: range}
    status:
      artifact: {revision: "v1.10.0@sha1:..."}
  - apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: candidates}
    status:
      artifact: {revision: "v1.11.0-rc.1@sha1:..."}
  - apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: dated}
    status:
      artifact: {revision: "2026.01.05@sha1:..."}
  - apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: default}
    status:
      artifact: {revision: "master@sha1:..."}
  # A commit wins over them all, even one that does not exist.
  - apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: pinned}
    status:
      conditions: {contains: [{type: Ready, status: "False", reason: GitOperationFailed}]}
      artifact: null
