package rig

import (
	"os/exec"
	"syscall"
)

// dieWithTest has the kernel kill the process when the thread that started it ends, as it does if the test binary crashes.
func dieWithTest(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
