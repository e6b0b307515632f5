package render

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/agent/internal/config"
	"github.com/rollcall-config/rollcall/internal/client"
)

var (
	notInVariable = regexp.MustCompile(`[^\pL\pN_]+`)
	// hostOnly matches the variables by which the system chooses what code a command runs.
	hostOnly = regexp.MustCompile(`^(PATH|BASH_ENV|(LD|DYLD)_(PRELOAD|AUDIT|INSERT_LIBRARIES|\w*PATH))$`)
)

// Environment gives a child's variables as sorted NAME=VALUE. A later file beats an earlier one, and items beat files.
func Environment(release *client.Release, exec *config.Exec) ([]string, error) {
	var sources [][]pair
	l := newLookup(release, nil)
	for _, name := range exec.KeysFrom {
		pairs, err := l.keys(name, "")
		if err != nil {
			return nil, err
		}
		sources = append(sources, pairs)
	}
	if exec.Items {
		sources = append(sources, l.items(""))
	}
	values := map[string]string{}
	for _, pairs := range sources {
		keys := map[string]string{}
		for _, key := range pairs {
			name := exec.Prefix + notInVariable.ReplaceAllString(strings.TrimSuffix(key.Name, "]"), "_")
			if exec.Upper {
				name = strings.ToUpper(name)
			}
			switch other, taken := keys[name]; {
			case taken:
				return nil, fmt.Errorf("%q and %q would both be the variable %s", other, key.Name, name)
			case name == "" || strings.Contains(key.Value, "\x00"):
				return nil, fmt.Errorf("%q cannot be a variable: it needs a name, and a value without NUL", key.Name)
			case hostOnly.MatchString(name):
				return nil, fmt.Errorf("a release may not set %s, which chooses the code that runs: rename %q, or use --env-prefix", name, key.Name)
			}
			keys[name], values[name] = key.Name, key.Value
		}
	}
	variables := make([]string, 0, len(values))
	for name, value := range values {
		variables = append(variables, name+"="+value)
	}
	slices.Sort(variables)
	return variables, nil
}
