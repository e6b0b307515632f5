package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// completeArguments completes each argument by the word that stands for it in the use line.
func (p *program) completeArguments(words []string) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(words) == 0 || len(args) >= len(words) && !strings.Contains(words[len(words)-1], "...") {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		word := strings.Trim(words[min(len(args), len(words)-1)], "[].")
		if word == "PATH" || word == "DIR" {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return p.complete(word)(command, args, typed)
	}
}

// complete asks the server what may stand for word. Whatever fails, it offers nothing.
func (p *program) complete(word string) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		c, err := p.invoke(command, append(strings.Fields(command.Use)[1:], ""), args)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		defer c.client.HTTP.CloseIdleConnections()
		var cancel context.CancelFunc
		c.ctx, cancel = context.WithTimeout(c.ctx, 2*time.Second)
		defer cancel()
		names := slices.DeleteFunc(c.candidates(word), func(name string) bool {
			return !strings.HasPrefix(name, typed) || OneLine(name) != name
		})
		slices.Sort(names)
		return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
	}
}

func (c *invocation) candidates(word string) (names []string) {
	inScope := c.scope != adminapi.ScopePath{}
	switch {
	case slices.Contains([]string{"SCOPE", "OTHER", "TARGET", "APP", "ENV"}, word):
		list, _ := call(c, adminapi.ListScopes, adminapi.ScopeQuery{Archived: true})
		for _, scope := range list.Scopes {
			switch {
			case word == "APP":
				names = append(names, scope.App)
			case word == "ENV":
				names = append(names, scope.Env)
			case scope.Version == wire.DefaultVersion:
				names = append(names, scope.Name, scope.App+"/"+scope.Env)
			default:
				names = append(names, scope.Name)
			}
		}
	case word == "TOKEN-NAME":
		list, _ := call(c, adminapi.ListTokens, adminapi.None{})
		for _, token := range list.Tokens {
			names = append(names, token.Name)
		}
	case inScope && (word == "FILE" || strings.HasPrefix(word, "NAME")):
		list, _ := call(c, adminapi.ListEntries, adminapi.EntriesQuery{ScopePath: c.scope})
		uses := map[string]int{}
		for _, entry := range list.Entries {
			uses[entry.Name]++
		}
		for _, entry := range list.Entries {
			if word != "FILE" && uses[entry.Name] > 1 {
				names = append(names, entry.String())
			} else if word != "FILE" || entry.Kind == wire.File {
				names = append(names, entry.Name)
			}
		}
	case inScope && word == "SELECTOR":
		list, _ := call(c, adminapi.ListOverrides, adminapi.OverridesQuery{ScopePath: c.scope})
		names = selectorsOf(list)
	case inScope && word == "KEY":
		entry, _ := call(c, adminapi.GetEntry, adminapi.EntryQuery{ScopePath: c.scope, Kind: string(wire.File), Name: parseRef(c.args[0]).Name})
		for _, key := range entry.Keys {
			names = append(names, key.Key)
		}
	case inScope && strings.HasSuffix(word, "REV"):
		history, _ := call(c, adminapi.ListReleases, adminapi.HistoryQuery{ScopePath: c.scope})
		for _, release := range history.Releases {
			names = append(names, revisionName(release.Revision))
		}
	}
	return names
}

func completeFlag(command *cobra.Command, flag string, complete cobra.CompletionFunc) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, complete))
}

func oneOf(choices ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
}
