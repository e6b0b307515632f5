// Package soak injects faults into a whole installation while config is being published, records what
// happens, and has package history check it. It runs on Linux. docs/guarantees.md describes it.
package soak
