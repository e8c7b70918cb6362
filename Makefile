VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
BUILT := $(shell git log -1 --format=%cI 2>/dev/null || echo unknown)
LDFLAGS := -s -w -X main.version=$(VERSION) -X main.built=$(BUILT)
LINT_VERSION := v2.15.0
LINT := .cache/golangci-lint-$(LINT_VERSION)/golangci-lint

# RACE=-race turns on the race detector, which needs a C compiler.
RACE ?=
# Property tests repeat exactly. RAPID_SEED=0 picks a new seed.
export RAPID_SEED ?= 1

# What "make dist" builds, and where it puts the archives.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
DIST ?= dist

.PHONY: build dist demo test integration lint docs clean

build:
	CGO_ENABLED=0 go build -trimpath -ldflags '$(LDFLAGS)' -o bin/nekton ./cmd/nekton

# It compiles as build does, so the two share Go's cache.
dist:
	CGO_ENABLED=0 go run -trimpath ./tools/dist -version '$(VERSION)' -built '$(BUILT)' -ldflags '$(LDFLAGS)' -out '$(DIST)' $(PLATFORMS)

demo: build
	bin/nekton demo

# -count=1, because Go's test cache does not see the binary that tests start.
test: build
	go test $(RACE) -count=1 ./...
	bin/nekton test ./config/...

# One package at a time, since each starts its own servers.
integration:
	go test -tags integration -p 1 -count=1 -timeout 20m -run '^TestIntegration' ./tests/...

lint: $(LINT)
	go build ./...
	go vet -tags integration ./...
	$(LINT) run

$(LINT):
	GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

docs:
	go test ./tests/docs -run TestComponentReference -update

clean:
	rm -rf bin dist .cache
