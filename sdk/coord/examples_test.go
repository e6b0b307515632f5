package coord_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	"github.com/rollcall-config/rollcall/internal/testenv"
)

// example is a run of examples/coord.
type example struct {
	s   *site
	cmd *exec.Cmd
	log string
}

func (s *site) example(args ...string) *example {
	s.Helper()
	e := &example{s: s, cmd: exec.Command(testenv.Build(s, "./examples/coord"), args...), log: filepath.Join(s.TempDir(), "output")}
	log, err := os.Create(e.log)
	s.must(err)
	defer log.Close()
	e.cmd.Env = []string{"ROLLCALL_ZOOKEEPER=" + s.ensemble.String(), "ROLLCALL_ZOOKEEPER_ROOT=" + s.root}
	e.cmd.Stdout, e.cmd.Stderr = log, log
	s.must(e.cmd.Start())
	s.Cleanup(e.kill)
	return e
}

func (e *example) output() string {
	content, _ := os.ReadFile(e.log)
	return string(content)
}

// await returns the last group of a pattern, once the output matches it.
func (e *example) await(pattern string) string {
	e.s.Helper()
	var match []string
	e.s.await("the example to print "+pattern, func() bool {
		match = regexp.MustCompile(pattern).FindStringSubmatch(e.output())
		return match != nil
	})
	return match[len(match)-1]
}

func (e *example) kill() {
	_ = e.cmd.Process.Kill() // it may have ended
	_ = e.cmd.Wait()
}

func (e *example) stop() {
	e.s.Helper()
	e.s.must(e.cmd.Process.Signal(os.Interrupt))
	e.s.must(e.cmd.Wait())
}

func examplesOfClaimsRun(s *site) {
	observer := s.example("observe", "job")
	for recipe, queue := range map[string]string{"lock": ".locks/job", "lead": ".elections/job"} {
		first := s.example(recipe, "job")
		first.await("with fence")
		second := s.example(recipe, "job")
		s.awaitNodes(queue, 2)
		first.stop()
		if fence := second.await(`with fence (\d+)\n`); recipe == "lead" {
			observer.await("fence " + fence)
		}
	}
}
