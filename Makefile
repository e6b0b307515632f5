# `make test` runs every check. `go test ./...` needs only Go, and skips the tests that need more.

LINTER := .bin/golangci-lint
NODE_MODULES := frontend/node_modules/.package-lock.json
NPM := npm --prefix frontend
MAKEFLAGS += --no-print-directory

# The linter finds cached results by content, but they hold absolute paths. Those of a checkout that has since
# moved or gone would be reported here with their nolint comments unread, so each path has a cache of its own.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.bin/lint-cache$(CURDIR)

# With a cold cache most of the time goes into compiling, so everything is compiled just twice: with the
# race detector for the tests, and without cgo for the linter and for the programs that the tests start.
# The linter has run vet already. SQLite's engine is translated C whose memory the race detector cannot see,
# so it is left out; its driver is checked.
GO_TEST := ROLLCALL_TEST_REQUIRE=1 go test -race -vet=off -count=1 -gcflags=modernc.org/sqlite/lib=-race=false -gcflags=modernc.org/libc=-race=false

.PHONY: build dist generate console lint lint-go lint-console check-generated
.PHONY: quick test lint-go-when-idle check-when-idle test-in-turn install-test-tools test-rules test-go test-e2e test-harm test-browser
.PHONY: test-upgrade soak bench bench-quick bench-program

# Both programs, into bin/.
build:
	CGO_ENABLED=0 go build -trimpath -o bin/ ./cmd/...

# An archive of both programs for each system, with checksums, into dist/.
dist:
	scripts/dist.sh

# One kind of test runs at a time. The checks that need no clock take only what those leave idle while they wait.
test:
	$(MAKE) -j4 lint-go-when-idle test-in-turn

lint-go-when-idle:
	nice -n 19 $(MAKE) lint-go

check-when-idle:
	nice -n 19 $(MAKE) lint-console check-generated test-rules

test-in-turn: install-test-tools
	$(MAKE) $(NODE_MODULES)
	$(MAKE) test-go
	$(MAKE) test-e2e test-harm check-when-idle
	$(MAKE) test-browser

# Lints what differs from BASE, and runs the tests that need only Go, unless Go's test cache has their result.
BASE := main
quick: $(LINTER)
	scripts/lint-changed.sh $(LINTER) $(BASE)
	ROLLCALL_TEST_REQUIRE= CGO_ENABLED=0 go test -short -vet=off -parallel 8 ./...

install-test-tools:
	@scripts/install-test-tools.sh

lint: lint-go lint-console

lint-go: $(LINTER)
	CGO_ENABLED=0 $(LINTER) run
	cd bench && CGO_ENABLED=0 ../$(LINTER) run
	cd e2e/nacosclient && CGO_ENABLED=0 ../../$(LINTER) run

lint-console: $(NODE_MODULES)
	$(NPM) run lint
	$(NPM) run typecheck

check-generated: $(NODE_MODULES)
	scripts/check-generated.sh

# Some tests share nothing between goroutines, or are about sizes and long histories, and take several times as long
# with the race detector. It watches the same code in the other tests. The longest package starts first.
RULES := /internal/(format|rollout|probation|track|verdict)$$
LARGE := ^Test(AnEqualDiffIsSentOnce|OneItemAmongFiveThousand|ContentUpToTheLimit|CollectionChangesNothing)
PLAIN_TEST := ROLLCALL_TEST_REQUIRE=1 CGO_ENABLED=0 go test -vet=off -count=1
test-rules:
	$(PLAIN_TEST) $$(go list ./... | grep -E '$(RULES)')

test-go:
	$(PLAIN_TEST) -run '$(LARGE)' ./web ./web/internal/retention
	$(GO_TEST) -parallel 3 -skip '$(LARGE)' ./web $$(go list ./... | grep -vE '/e2e(/|$$)|/web$$|$(RULES)')

test-e2e:
	$(GO_TEST) -parallel 4 ./e2e
	$(GO_TEST) ./e2e/soak/...

# These mostly wait for bakes and probations, so `make test` runs them beside the other end-to-end tests.
test-harm:
	$(GO_TEST) ./e2e/harm

test-browser: $(NODE_MODULES)
	$(GO_TEST) ./e2e/browser

# Holds today's programs against those of the last release, which it builds from git.
RELEASED := d94c16c03dbadb80cb477fa974870f7c97ceb050
test-upgrade:
	scripts/build-released.sh $(RELEASED) .bin/released-$(RELEASED)
	ROLLCALL_TEST_REQUIRE=1 ROLLCALL_TEST_RELEASED='$(CURDIR)/.bin/released-$(RELEASED)' CGO_ENABLED=0 \
		go test -v -vet=off -count=1 -timeout 30m ./e2e/upgrade $(UPGRADE_FLAGS)

# Injects faults into a whole installation for about half an hour: see docs/guarantees.md.
FAULTS := 500
SEED := 1
soak:
	ROLLCALL_TEST_REQUIRE=1 CGO_ENABLED=0 go test -v -count=1 -timeout 0 ./e2e/soak -faults $(FAULTS) -seed $(SEED) $(SOAK_FLAGS)

# Each measure is one JSON line on stdout: see docs/performance.md.
BENCH := ROLLCALL_TEST_REQUIRE=1 .bin/bench -test.benchtime 1x
MEASURES := .
bench: bench-program
	@$(BENCH) -test.bench '$(MEASURES)' $(BENCH_FLAGS)

bench-quick: bench-program
	@$(BENCH) -quick -test.bench '(Delivery|Memory|Reads)/^(stream|zookeeper)_1000$$'

# -mod=mod follows the main module when that has gained a dependency.
bench-program:
	@CGO_ENABLED=0 go test -C bench -mod=mod -c -o ../.bin/bench

# The console's API types, from docs/openapi.json.
generate: $(NODE_MODULES)
	$(NPM) run generate

# frontend/dist, which is committed so that building needs only Go.
console: generate
	$(NPM) run build

$(LINTER): scripts/install-linter.sh
	$< $(@D)
	@touch $@

$(NODE_MODULES): frontend/package-lock.json
	$(NPM) ci
