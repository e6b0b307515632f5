// Package upgrade holds today's programs against those of the last release: both must answer random histories alike,
// and what the release stored must open whole, even while one of its replicas still runs. `make test-upgrade` runs it.
package upgrade
