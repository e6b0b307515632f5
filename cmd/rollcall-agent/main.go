// Command rollcall-agent keeps a scope's files in a folder, and tells the application when they change.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/rollcall-config/rollcall/agent"
)

func main() {
	// The agent is idle nearly always and runs on every host, so its memory counts for more than its CPU.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(30)
	}
	ctx, args := context.Background(), os.Args[1:]
	// Under exec, signals are the child's.
	if len(args) == 0 || args[0] != "exec" {
		var restore context.CancelFunc
		ctx, restore = signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		context.AfterFunc(ctx, restore) // a second signal ends the process at once
	}
	os.Exit(agent.Main(ctx, args, os.Stdin, os.Stdout, os.Stderr))
}
