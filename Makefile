# gitopsim needs no C, and the compiler is faster if it writes no debug information. Using the same settings for
# every target lets them share Go's build cache.
export CGO_ENABLED = 0
export GOFLAGS := -gcflags=all=-dwarf=false $(shell go env GOFLAGS)

VERSION   ?= $(shell git describe --tags --always --dirty)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
APPS      ?= 1000
BENCH      = @go test -timeout 0 -run '^$$'

# The benchmarks compare this build with that of an earlier commit, the first release.
BASELINE    ?= 31e6c9c
BASELINE_DIR = $(CURDIR)/.tools/baseline-$(BASELINE)

.PHONY: build test lint conformance bench bench-build soak race dist

# Builds bin/gitopsim.
build:
	go build -ldflags '-s -w' -o bin/ ./cmd/gitopsim

# Runs the tests. Needs only Go and git, because kubectl is built from its Go module.
test:
	go test -timeout 30m ./...

# Needs golangci-lint 2.12 or later, actionlint and shellcheck. Each checkout has its own lint cache, because the
# cache holds absolute paths: findings from another checkout would be matched against the wrong paths and exclusions.
lint:
	actionlint
	shellcheck .ci/run .github/scripts/*.sh
	go vet -tags conformance ./...
	GOLANGCI_LINT_CACHE=$(CURDIR)/.tools/lint-cache golangci-lint run

# Runs the tests against real programs. Needs kube-apiserver 1.34, etcd 3.4, helm, flux, chromium, curl and jq on PATH.
conformance:
	go test -timeout 30m -tags conformance -run Conformance $$(git grep -l '^//go:build conformance' -- '*.go' | sed 's|^|./|; s|/[^/]*$$||' | sort -u)

# Measures the figures in docs/performance.md. Needs kubectl on PATH, and for the last line kube-apiserver and etcd.
# The durable fleets get a process of their own, because a child's peak memory includes that of its parent.
bench: build $(BASELINE_DIR)/gitopsim
	$(BENCH) ./cmd/gitopsim/bench -bench 'NewCluster|StartTo' -benchtime 10x
	$(BENCH) ./cmd/gitopsim/bench -bench Durable -benchtime 3x -apps $(APPS) -baseline $(BASELINE_DIR)/gitopsim
	$(BENCH) ./cmd/gitopsim/bench -bench 'RecordedCases|BenchmarkFleet|IdleDay|OneChange|BenchmarkTenTimes' -benchtime 1x -apps $(APPS)
	$(BENCH) ./cmd/gitopsim/bench -bench Policies -benchtime 5x
	$(BENCH) ./cmd/gitopsim/bench -bench Check -benchtime 3x -baseline $(BASELINE_DIR)/gitopsim
	$(BENCH) -tags conformance ./apiserver/conformance -bench . -benchtime 1x

# Measures a build with an empty cache, beside that of the baseline. It runs four such builds.
bench-build: $(BASELINE_DIR)/go.mod
	$(BENCH) ./cmd/gitopsim/bench -bench ColdBuild -benchtime 1x -baseline-source $(BASELINE_DIR)

$(BASELINE_DIR)/go.mod:
	mkdir -p $(BASELINE_DIR)
	git archive $(BASELINE) | tar -x -C $(BASELINE_DIR)

$(BASELINE_DIR)/gitopsim: | $(BASELINE_DIR)/go.mod
	go build -C $(BASELINE_DIR) -ldflags '-s -w' -o gitopsim ./cmd/gitopsim

# Runs the crash test and the property test with many more rounds than `make test`.
soak:
	go test -timeout 0 ./cmd/gitopsim -run TestCrashes -rounds 200
	go test -timeout 0 ./sim -run TestInvariants -seeds 10000 -flux-seeds 2000

# Runs the concurrent tests under the race detector, which needs a C compiler.
race:
	CGO_ENABLED=1 go test -timeout 60m -vet=off -race ./store ./apiserver ./web ./sim ./cmd/gitopsim \
		-skip 'TestInvariants|TestEveryRun|TestAnotherSeed|TestScript|TestAFullDisk'

# Writes an archive for each of PLATFORMS, and their checksums, to dist/.
dist:
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*} arch=$${platform#*/}; name=gitopsim_$(VERSION)_$${os}_$$arch; \
		GOOS=$$os GOARCH=$$arch go build -trimpath -ldflags '-s -w -X main.release=$(VERSION)' -o dist/$$name/ ./cmd/gitopsim; \
		cp LICENSE README.md dist/$$name; \
		if [ $$os = windows ]; then (cd dist && zip -qr $$name.zip $$name); else tar -C dist -czf dist/$$name.tar.gz $$name; fi; \
		rm -r dist/$$name; \
	done
	cd dist && shasum -a 256 gitopsim_* > checksums.txt
