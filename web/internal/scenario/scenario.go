// Package scenario runs tests that are text files of commands, each with the output that it must give:
//
//	# A comment says which rule the next steps show.
//	publish shop/prod --create --extends=(common/prod, team/prod)
//	item rate = 5
//	----
//	what the command prints, up to a blank line
//
// The format is that of github.com/cockroachdb/datadriven. To record what the commands print now, run
// `go test PACKAGE -rewrite`, and then hold every line that changed against the manual.
package scenario

import (
	"cmp"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/rollcall-config/rollcall/internal/problem"
)

// Commands are what a scenario can do, by name. A refusal that one returns becomes its output, and any other
// error fails the test. One that prints nothing has the output "ok".
type Commands map[string]func(*Step) error

// Run runs each text file in testdata as a subtest, with commands that begin has made for that file alone.
func Run(t *testing.T, begin func(*testing.T) Commands) {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no scenario in testdata: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			t.Parallel()
			datadriven.RunTest(t, path, begin(t).run)
		})
	}
}

func (c Commands) run(t *testing.T, data *datadriven.TestData) string {
	step := newStep(t, data.Pos, data.Cmd, data.CmdArgs, data.Input)
	command, known := c[step.Name]
	if !known {
		step.Fatalf("there is no command %q", step.Name)
	}
	err := command(step)
	if refusal, refused := errors.AsType[*problem.Error](err); refused {
		step.printRefusal(refusal)
	} else {
		step.Must(err)
	}
	step.checkOptionsWereRead()
	return cmp.Or(step.output.String(), "ok")
}
