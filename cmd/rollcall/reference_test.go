package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var update = flag.Bool("update", false, "rewrite the reference in docs/cli.md")

const referenceMark = "<!-- What follows is generated: go test ./cmd/rollcall -run TestReference -update -->\n"

func TestReferenceIsCurrent(t *testing.T) {
	const path = "../../docs/cli.md"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	manual, written, _ := strings.Cut(string(page), referenceMark)
	current := reference(rootCommand(new(int)))
	if *update {
		if err := os.WriteFile(path, []byte(manual+referenceMark+current), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(written, current); diff != "" {
		t.Errorf("docs/cli.md is out of date; run this test with -update:\n%s", diff)
	}
}

// reference describes each command. A flag that means the same under four top-level commands is described once, at the top.
func reference(root *cobra.Command) string {
	users := map[string][]string{}
	var shared []string
	for _, command := range runnable(root) {
		top := strings.Fields(command.CommandPath())[1]
		for _, f := range ownFlags(command) {
			if row := flagRow(f); !slices.Contains(users[row], top) {
				if users[row] = append(users[row], top); len(users[row]) == 4 {
					shared = append(shared, row)
				}
			}
		}
	}
	const header = "\n| Flag | Meaning |\n|---|---|\n"
	var page strings.Builder
	firstWith := map[string]string{}
	page.WriteString("\n## Shared flags\n\nEvery admin command takes the first four.\n" + header)
	root.Flags().VisitAll(func(f *pflag.Flag) { page.WriteString(flagRow(f)) })
	page.WriteString(strings.Join(shared, ""))
	for _, group := range root.Groups() {
		fmt.Fprintf(&page, "\n## %s\n", strings.TrimSuffix(group.Title, ":"))
		for _, top := range root.Commands() {
			if top.GroupID != group.ID {
				continue
			}
			fmt.Fprintf(&page, "\n### %s\n", top.Name())
			if !top.Runnable() {
				fmt.Fprintf(&page, "\n%s\n", description(top))
			}
			for _, command := range runnable(top) {
				fmt.Fprintf(&page, "\n`%s %s`: %s\n", command.Parent().CommandPath(), command.Use, description(command))
				var rows, names []string
				for _, f := range ownFlags(command) {
					if slices.Contains(shared, flagRow(f)) {
						names = append(names, "`--"+f.Name+"`")
					} else {
						rows = append(rows, flagRow(f))
					}
				}
				if names != nil {
					fmt.Fprintf(&page, "Shared flags: %s.\n", strings.Join(names, ", "))
				}
				if table := strings.Join(rows, ""); len(rows) > 10 && firstWith[table] != "" {
					fmt.Fprintf(&page, "The other flags are those of `%s`.\n", firstWith[table])
				} else if rows != nil {
					firstWith[table] = command.Name()
					page.WriteString(header + table)
				}
			}
			fmt.Fprintf(&page, "\n```sh\n%s\n```\n", strings.ReplaceAll("\n"+top.Example, "\n  ", "\n")[1:])
		}
	}
	return page.String()
}

func runnable(command *cobra.Command) (commands []*cobra.Command) {
	if command.Runnable() {
		commands = append(commands, command)
	}
	for _, child := range command.Commands() {
		commands = append(commands, runnable(child)...)
	}
	return commands
}

func description(command *cobra.Command) string {
	if command.Long == "" {
		return command.Short + "."
	}
	return strings.Replace(command.Long, command.Short+".\n\n", command.Short+".\n", 1) + map[bool]string{true: "\n"}[strings.Contains(command.Long, "\n    ")]
}

func ownFlags(command *cobra.Command) (flags []*pflag.Flag) {
	command.Flags().VisitAll(func(f *pflag.Flag) {
		if command.Root().Flags().Lookup(f.Name) == nil {
			flags = append(flags, f)
		}
	})
	return flags
}

func flagRow(f *pflag.Flag) string {
	value, usage := pflag.UnquoteUsage(f)
	name := strings.TrimSpace("--" + f.Name + " " + value)
	if f.Shorthand != "" {
		name = "-" + f.Shorthand + ", " + name
	}
	if !slices.Contains([]string{"", "0", "false", "[]"}, f.DefValue) {
		usage += " (default " + f.DefValue + ")"
	}
	return fmt.Sprintf("| `%s` | %s |\n", name, usage)
}
