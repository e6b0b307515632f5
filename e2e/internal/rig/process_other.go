//go:build !linux

package rig

import "os/exec"

func dieWithTest(*exec.Cmd) {}
