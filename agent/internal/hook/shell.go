package hook

import (
	"context"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

const (
	// killGrace is the time between SIGTERM and SIGKILL.
	killGrace = time.Second
	// outputGrace is how long a failed command's output may stay open in its background processes.
	outputGrace = time.Second
)

// Shell runs a command with /bin/sh, in a process group of its own that is killed if ctx ends first.
// It does not wait for what the command leaves running in the background.
func Shell(command string) Hook {
	return func(ctx context.Context, call Call) error {
		// With a pipe of its own, os/exec would wait for background processes, or close it under them.
		reader, writer, err := os.Pipe()
		if err != nil {
			return err
		}
		var output tail
		defer output.discard()
		drained := make(chan struct{})
		go func() {
			defer close(drained)
			defer reader.Close()
			_, _ = io.Copy(&output, reader) // a pipe ends only when all its writers have closed it
		}()

		cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
		cmd.Dir, cmd.Env = call.Dir, append(Environment(), call.Variables...)
		if call.Dir != "" {
			cmd.Env = append(cmd.Env, "PWD="+call.Dir)
		}
		cmd.Stdout, cmd.Stderr = writer, writer
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		stopped := false
		cmd.Cancel = func() error {
			stopped = true
			return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
		}
		cmd.WaitDelay = killGrace
		err = cmd.Run()
		writer.Close()
		if err == nil {
			return nil
		}
		select {
		case <-drained:
		case <-time.After(outputGrace):
		}
		if stopped {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // fails if nothing is left of the group
			err = context.Cause(ctx)
		}
		return output.failure(err)
	}
}
