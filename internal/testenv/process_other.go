//go:build !linux

package testenv

import (
	"os"
	"os/exec"
)

// Only Linux can tie a child's life to its parent's. Elsewhere a test that crashes leaves its services behind.
func dieWithParent(*exec.Cmd, os.Signal) {}

// Tests run as root only in Linux containers.
func dropRoot(*exec.Cmd, string) error { return nil }
