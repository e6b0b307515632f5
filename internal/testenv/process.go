package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"

	"github.com/rollcall-config/rollcall/internal/testbase"
)

// process is a service that a test started.
type process struct {
	cmd    *exec.Cmd
	halt   os.Signal
	log    string
	exited chan struct{}
}

// startProcess runs cmd with its output in logFile, and returns once ready says so.
func startProcess(cmd *exec.Cmd, halt os.Signal, logFile string, ready func() bool) (*process, error) {
	p, err := launch(cmd, halt, logFile)
	if err == nil {
		err = p.await(ready)
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

func launch(cmd *exec.Cmd, halt os.Signal, logFile string) (*process, error) {
	log, err := os.Create(logFile)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	dieWithParent(cmd, halt)

	p := &process{cmd: cmd, halt: halt, log: logFile, exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// The parent whose death Linux signals is the thread, so it has to outlive the child.
		runtime.LockOSThread()
		defer close(p.exited)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait()
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

// await stops a process that does not become ready.
func (p *process) await(ready func() bool) error {
	if testbase.Poll(func() bool { return p.hasExited() || ready() }) && !p.hasExited() {
		return nil
	}
	p.stop()
	output, _ := os.ReadFile(p.log)
	return fmt.Errorf("%s did not become ready:\n%s", p.cmd.Path, output)
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

func (p *process) stop() {
	_ = p.cmd.Process.Signal(p.halt)
	<-p.exited
}
