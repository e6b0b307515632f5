// Package bench measures Rollcall's real programs beside etcd and a bare push server, on Linux.
//
// `make bench` runs it, and docs/performance.md gives the method and the figures. Each measure
// prints one JSON line to stdout. Servers and fleets of clients are processes of their own, for
// which the test binary starts itself in a role.
package bench
