package agent

import (
	"context"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/rollcall-config/rollcall/agent/internal/child"
)

func (a *agent) newChild(stdin io.Reader, stdout, stderr io.Writer) (err error) {
	exec := a.config.Exec
	a.child, err = child.New(child.Options{
		Command: exec.Command, Stdin: stdin, Stdout: stdout, Stderr: stderr,
		Signal: a.config.Scopes[0].ReloadSignal, StopTimeout: exec.StopTimeout, Settle: exec.Settle,
	})
	return err
}

// supervise runs until the child ends, and returns its exit code.
func (a *agent) supervise(ctx context.Context) (code int, err error) {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGWINCH)
	defer signal.Stop(signals)

	in := a.instances[0]
	var work sync.WaitGroup
	defer work.Wait()
	following, leave := context.WithCancel(ctx)
	defer leave()
	work.Go(func() { in.follow(following, a.config.Debounce) })
	hopeless := make(chan error, 1)
	work.Go(func() {
		if err := in.client.WaitReady(following); err != nil && following.Err() == nil {
			hopeless <- err
		}
	})

	for {
		select {
		case code := <-a.child.Exited():
			return code, nil
		case err := <-hopeless:
			return exitFailed, err
		case <-ctx.Done():
			return exitDone, nil
		case received := <-signals:
			ending := received == syscall.SIGTERM || received == syscall.SIGINT
			if ending {
				leave() // so that no release restarts a child that is shutting down
			}
			if started := a.child.Forward(received); !started && (ending || received == syscall.SIGQUIT) {
				return 128 + int(received.(syscall.Signal)), nil
			}
		}
	}
}
