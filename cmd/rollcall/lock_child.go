package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/rollcall-config/rollcall/internal/recipe"
)

// runUnder runs a command for as long as the claim lasts, and returns its exit code: 128 + N after signal N, as in a shell.
// ctx ends at a signal, and matters only until the command starts.
func runUnder(ctx context.Context, claim *recipe.Claim, argv []string) (code int, err error) {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2)
	if !signal.Ignored(syscall.SIGHUP) { // under nohup, the command is to ignore it too
		signal.Notify(signals, syscall.SIGHUP)
	}
	defer signal.Stop(signals)
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}

	// Only the terminal's own process group may read from it.
	onTerminal := term.IsTerminal(int(os.Stdin.Fd()))
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), fmt.Sprint("ROLLCALL_FENCE=", claim.Fence()))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: !onTerminal}
	runtime.LockOSThread() // see dieWithParent
	defer runtime.UnlockOSThread()
	dieWithParent(cmd.SysProcAttr)
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	target := -cmd.Process.Pid
	if onTerminal {
		target = cmd.Process.Pid
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait() // ProcessState has the outcome
	}()

	for {
		select {
		case received := <-signals:
			// A terminal sends these to the whole group, so the command already has them.
			if !onTerminal || received != syscall.SIGINT && received != syscall.SIGQUIT {
				_ = syscall.Kill(target, received.(syscall.Signal)) // it fails only if the command has just ended
			}
		case <-claim.Context().Done():
			stopWithin(target, claim.Grace())
			_ = cmd.Process.Kill() // in case it has left its group
			<-exited
			return 0, fmt.Errorf("stopped %s, since the lock was %w", argv[0], context.Cause(claim.Context()))
		case <-exited:
			if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				return 128 + int(status.Signal()), nil
			}
			return cmd.ProcessState.ExitCode(), nil
		}
	}
}

// stopWithin ends a process, or a group if target is negative. The signals fail only once nothing is left to receive them.
func stopWithin(target int, grace time.Duration) {
	deadline := time.Now().Add(grace)
	for err := syscall.Kill(target, syscall.SIGTERM); err == nil; err = syscall.Kill(target, 0) {
		if time.Now().After(deadline) {
			_ = syscall.Kill(target, syscall.SIGKILL)
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
}
