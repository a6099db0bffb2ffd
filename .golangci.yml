version: "2"
run:
  timeout: 30m
  build-tags: [conformance]
linters:
  # staticcheck, govet and bodyclose would analyse the source of every dependency, which with
  # Kubernetes takes over 20 minutes of CPU. make lint runs go vet itself.
  default: none
  enable: [copyloopvar, errcheck, errorlint, forbidigo, ineffassign, misspell, nolintlint, unconvert, unused, usestdlibvars]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|Tick)$
          msg: simulated state must not depend on the wall clock
        - pattern: ^v1\.(Now|NowMicro)$
          msg: simulated state must not depend on the wall clock
        - pattern: ^rand\.(Int.*|Uint.*|Float.*|N|Perm|Shuffle|String)$
          msg: draw randomness from the seed
        - pattern: ^uuid\.New.*$
          msg: draw randomness from the seed
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path: (_test\.go$|^cmd/|^web/|^internal/realcluster/)
      - linters: [misspell] # these tests are about misspellings
        path: ^sim/(assertions|internal/check/effects)_test\.go$
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
