package config

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestManualHasEveryFlagWithItsDefaultAndNoOther(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/agent.md")
	if err != nil {
		t.Fatal(err)
	}
	rows, flagName := map[string]string{}, regexp.MustCompile("`--([a-z-]+)")
	for row := range strings.Lines(string(manual)) {
		if names, rest, _ := strings.Cut(row, " | "); strings.HasPrefix(row, "| `--") {
			for _, match := range flagName.FindAllStringSubmatch(names, -1) {
				rows[match[1]] += rest
			}
		}
	}
	defined := map[string]bool{}
	for _, c := range []*Config{{}, {Exec: &Exec{}}} {
		c.commandLine(&Scope{}).VisitAll(func(flag *pflag.Flag) {
			defined[flag.Name] = true
			row, found := rows[flag.Name]
			switch hasDefault := flag.DefValue != "" && flag.DefValue != "false" && flag.DefValue != "[]"; {
			case flag.Name == "help" || flag.Name == "version":
			case !found:
				t.Errorf("no table has --%s", flag.Name)
			case hasDefault && !strings.Contains(row, "`"+flag.DefValue+"`"):
				t.Errorf("the row of --%s lacks its default, %s", flag.Name, flag.DefValue)
			}
		})
	}
	for name := range rows {
		if !defined[name] {
			t.Errorf("a table has --%s, and the agent does not", name)
		}
	}
}
