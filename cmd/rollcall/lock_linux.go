package main

import "syscall"

// dieWithParent keeps a command from outliving its lock when this program is killed.
// The parent whose death Linux signals is the thread that started the command.
func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }
