# `make test` runs every check. `go test ./...` needs only Go, and skips the tests that need more.

# Some npm packages hold Go files.
PACKAGES = $(shell go list -e ./... | grep -v /node_modules/)
LINTER := .bin/golangci-lint
NODE_MODULES := frontend/node_modules/.package-lock.json
NPM := npm --prefix frontend

.NOTPARALLEL:
.PHONY: build test install-test-tools lint check-generated test-go test-browser generate console

# Both programs, into bin/.
build:
	CGO_ENABLED=0 go build -trimpath -o bin/ ./cmd/...

test: install-test-tools lint check-generated test-go test-browser

install-test-tools:
	@scripts/install-test-tools.sh

lint: $(LINTER) $(NODE_MODULES)
	$(LINTER) run $(patsubst $(shell go list -m)/%,./%,$(PACKAGES))
	$(NPM) run lint
	$(NPM) run typecheck

check-generated: $(NODE_MODULES)
	scripts/check-generated.sh

test-go:
	ROLLCALL_TEST_REQUIRE=1 go test -race -count=1 $(PACKAGES)

# The console's API types, from docs/openapi.json.
generate: $(NODE_MODULES)
	$(NPM) run generate

# frontend/dist, which is committed so that building needs only Go.
console: generate
	$(NPM) run build

$(LINTER): tools/go.mod tools/go.sum
	CGO_ENABLED=0 go build -C tools -o ../$@ github.com/golangci/golangci-lint/v2/cmd/golangci-lint
	@touch $@

$(NODE_MODULES): frontend/package-lock.json
	$(NPM) ci --no-audit --no-fund
