package rig

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
)

func (s *Site) clientCommand(pkg string, args ...string) *exec.Cmd {
	s.t.Helper()
	token := "ROLLCALL_TOKEN_FILE=" + s.TokenFile
	if s.TokenFile == "" {
		token = "ROLLCALL_TOKEN=" + s.ClientToken()
	}
	return Command(s.t, s.program(pkg), []string{"ROLLCALL_SERVER=" + s.URLs(), token}, args...)
}

// Agent is a rollcall-agent with a folder and a cache of its own.
type Agent struct {
	*Process
	Dir string

	site *Site
	args []string
}

// StartAgent starts an agent that knows all of the site's servers, unless flags hold --server.
func (s *Site) StartAgent(scope string, flags ...string) *Agent {
	s.t.Helper()
	home := s.t.TempDir()
	agent := &Agent{Dir: filepath.Join(home, "config"), site: s}
	agent.args = append([]string{"--scope", scope, "--dir", agent.Dir, "--cache", filepath.Join(home, "cache")}, flags...)
	agent.Start()
	return agent
}

// Start starts an agent again after it has ended, with the same folder, cache and flags, and more flags.
func (a *Agent) Start(flags ...string) {
	a.site.t.Helper()
	a.Process = Start(a.site.t, a.site.clientCommand(RollcallAgent, slices.Concat(a.args, flags)...))
}

// File returns the content of a file in the agent's folder, or "" if there is none.
func (a *Agent) File(name string) string {
	content, _ := os.ReadFile(filepath.Join(a.Dir, name))
	return string(content)
}

// AwaitFile waits until a file in the agent's folder holds exactly content.
func (a *Agent) AwaitFile(name, content string) {
	a.t.Helper()
	testenv.Eventually(a.t, fmt.Sprintf("the agent's %s to hold %.200q", name, content), func() bool { return a.File(name) == content })
}

// Service is the example service. It binds limits.properties with the SDK, and rejects a pool.max below 1.
type Service struct {
	*Process
	URL string
}

// StartService returns once the service serves, for which the scope needs a limits.properties.
// Its flags are --instance, --watch and --cache.
func (s *Site) StartService(scope string, flags ...string) *Service {
	s.t.Helper()
	process := Start(s.t, s.clientCommand(ExampleService, append([]string{"--scope", scope, "--listen", "127.0.0.1:0"}, flags...)...))
	return &Service{process, "http://" + process.AwaitLog(`serving address=(\S+) `)[1]}
}

// MaxConns returns the pool.max that the service runs with, or 0 if it does not answer.
func (s *Service) MaxConns() int {
	var limits struct{ MaxConns int }
	_ = json.Unmarshal([]byte(Get(s.URL, "").Body), &limits)
	return limits.MaxConns
}

// AwaitMaxConns waits until the service runs with that pool.max.
func (s *Service) AwaitMaxConns(want int) {
	s.t.Helper()
	testenv.Eventually(s.t, fmt.Sprintf("the service to run with pool.max=%d", want), func() bool { return s.MaxConns() == want })
}

// AwaitRoll waits until a scope's roll call meets a condition, and returns it.
func (s *Site) AwaitRoll(scope, what string, condition func(adminapi.RollCall) bool) (roll adminapi.RollCall) {
	s.t.Helper()
	query := adminapi.InstanceQuery{ScopePath: Path(s.t, scope), Page: adminapi.Page{Limit: 1000}}
	var err error
	met := false
	defer func() {
		if !met {
			s.t.Logf("the last roll call: %+v, error: %v", roll, err)
		}
	}()
	testenv.Eventually(s.t, what, func() bool {
		roll, err = adminapi.ListInstances.Call(s.t.Context(), s.Admin(), query)
		met = err == nil && condition(roll)
		return met
	})
	return roll
}

// AwaitApplied waits until a scope has exactly count live instances, and all have applied the revision.
func (s *Site) AwaitApplied(scope string, revision int64, count int) adminapi.RollCall {
	s.t.Helper()
	return s.AwaitRoll(scope, fmt.Sprintf("%d instances to apply r%d", count, revision), func(roll adminapi.RollCall) bool {
		return roll.Counts.Live == count && !slices.ContainsFunc(roll.Instances, func(i adminapi.Instance) bool {
			return i.State != wire.Gone && (i.State != wire.Applied || i.Revision != revision)
		})
	})
}
