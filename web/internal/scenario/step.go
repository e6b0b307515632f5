package scenario

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// Step is one command of a scenario, or one block of a command's input.
type Step struct {
	Name string
	// Words are the arguments that are no options.
	Words []string
	Input string

	t        *testing.T
	position string
	options  map[string][]string
	read     map[string]bool
	blocks   []*Step
	output   strings.Builder
}

func newStep(t *testing.T, position, name string, args []datadriven.CmdArg, input string) *Step {
	s := &Step{Name: name, Input: input, t: t, position: position, options: map[string][]string{}, read: map[string]bool{}}
	for _, arg := range args {
		if option, isOption := strings.CutPrefix(arg.Key, "--"); isOption {
			s.options[option] = slices.DeleteFunc(arg.Vals, func(value string) bool { return value == "" })
		} else {
			s.Words = append(s.Words, arg.String())
		}
	}
	return s
}

// Context ends with the scenario.
func (s *Step) Context() context.Context { return s.t.Context() }

// Fatalf ends the scenario, and names the step's line.
func (s *Step) Fatalf(format string, args ...any) {
	s.t.Helper()
	s.t.Fatalf("%s: %s", s.position, fmt.Sprintf(format, args...))
}

// Must ends the scenario if there is an error.
func (s *Step) Must(err error) {
	s.t.Helper()
	if err != nil {
		s.Fatalf("%v", err)
	}
}

// Has says whether --option is given.
func (s *Step) Has(option string) bool {
	s.read[option] = true
	_, given := s.options[option]
	return given
}

// List reads --option=(a, b).
func (s *Step) List(option string) []string {
	s.read[option] = true
	return s.options[option]
}

// Text reads --option=word or --option=(some words). It is empty if the option is not given.
func (s *Step) Text(option string) string { return strings.Join(s.List(option), ", ") }

// Number reads --option=7. It is 0 if the option is not given.
func (s *Step) Number(option string) int64 {
	if !s.Has(option) {
		return 0
	}
	return s.ParseNumber(s.Text(option))
}

// ParseNumber reads "7", or a revision such as "r7".
func (s *Step) ParseNumber(word string) int64 {
	number, err := strconv.ParseInt(strings.TrimPrefix(word, "r"), 10, 64)
	s.Must(err)
	return number
}

// ParseScope reads a scope's name.
func (s *Step) ParseScope(word string) wire.Scope {
	name, err := wire.ParseScope(word)
	s.Must(err)
	return name
}

// Blocks reads the input as steps of their own. A block's input is the lines indented by two spaces below it,
// or what follows " = " on its line, which may be quoted as in Go.
func (s *Step) Blocks() []*Step {
	if s.blocks != nil {
		return s.blocks
	}
	for line := range strings.Lines(s.Input) {
		line = strings.TrimSuffix(line, "\n")
		if body, indented := strings.CutPrefix(line, "  "); indented {
			s.blocks[len(s.blocks)-1].Input += body + "\n"
			continue
		}
		heading, input, _ := strings.Cut(line, " = ")
		name, args, err := datadriven.ParseLine(heading)
		s.Must(err)
		if strings.HasPrefix(input, `"`) {
			input, err = strconv.Unquote(input)
			s.Must(err)
		}
		s.blocks = append(s.blocks, newStep(s.t, s.position, name, args, input))
	}
	return s.blocks
}

// checkOptionsWereRead keeps a misspelt option from leaving a step that shows less than it seems to.
func (s *Step) checkOptionsWereRead() {
	for option := range s.options {
		if !s.read[option] {
			s.Fatalf("%s takes no option --%s", s.Name, option)
		}
	}
	for _, block := range s.blocks {
		block.checkOptionsWereRead()
	}
}
