VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
BUILT := $(shell git log -1 --format=%cI 2>/dev/null || echo unknown)
LDFLAGS := -s -w -X main.version=$(VERSION) -X main.built=$(BUILT)
LINT_VERSION := v2.15.0
LINT := .cache/golangci-lint-$(LINT_VERSION)/golangci-lint
WEBLINT := .cache/weblint/node_modules/.bin

# Every target compiles as the release is compiled, so that all share Go's cache.
PLAIN_GOFLAGS := $(shell go env GOFLAGS)
export GOFLAGS := $(PLAIN_GOFLAGS) -trimpath '-pgo=$(CURDIR)/cmd/nekton/default.pgo'
export CGO_ENABLED := 0
# The race detector and the linter cannot share it, and are built without debug data.
QUICK_GOFLAGS := $(PLAIN_GOFLAGS) -gcflags=all=-dwarf=false -ldflags=-w

# RACE=-race turns on the race detector, which needs a C compiler.
RACE ?=
# Property tests repeat exactly. RAPID_SEED=0 picks a new seed.
export RAPID_SEED ?= 1

# What "make dist" builds, and where it puts the archives.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
DIST ?= dist

# Which of the benchmarks in tests/bench to run, and their flags, such as "-budget 5m".
BENCH ?= Compare|Bloblang|Steady|Idle|Fleet|Scaling|Soak
BENCH_FLAGS ?=

.PHONY: build dist demo test integration lint lint-web bench docs clean

build:
	go build -ldflags '$(LDFLAGS)' -o bin/nekton ./cmd/nekton

dist:
	go run ./tools/dist -version '$(VERSION)' -built '$(BUILT)' -ldflags '$(LDFLAGS)' -out '$(DIST)' $(PLATFORMS)

demo: build
	bin/nekton demo

# -count=1, because Go's test cache does not see the binary that tests start.
# -vet=off, because lint does that.
test: build
	$(if $(RACE),CGO_ENABLED=1 GOFLAGS='$(QUICK_GOFLAGS)') go test $(RACE) -vet=off -count=1 ./...
	bin/nekton test ./config/...

# Two packages at a time, since each starts its own servers.
integration:
	go test -tags integration -p 2 -vet=off -count=1 -timeout 20m -run '^TestIntegration' \
		$(sort $(dir $(shell grep -rl '^func TestIntegration' ./tests)))

lint: $(LINT) lint-web
	go build ./...
	go vet -tags integration ./...
	$(LINT) run

# The pages' scripts and styles. BIOME=--write formats them.
lint-web: $(WEBLINT)/tsc
	$(WEBLINT)/tsc --project internal/worker/ui
	cd internal/worker/ui && ../../../$(WEBLINT)/biome check --error-on-warnings $(BIOME)

$(WEBLINT)/tsc: tools/weblint/package.json tools/weblint/package-lock.json
	mkdir -p .cache/weblint
	cp $^ .cache/weblint
	cd .cache/weblint && npm ci --ignore-scripts --no-audit --no-fund
	touch $@

$(LINT):
	GOBIN=$(abspath $(@D)) GOFLAGS='$(QUICK_GOFLAGS)' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

bench:
	go test -tags integration -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 4h ./tests/bench $(BENCH_FLAGS)

docs:
	go test ./tests/docs -run TestComponentReference -update

clean:
	rm -rf bin dist .cache
