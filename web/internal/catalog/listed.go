package catalog

import (
	"strings"

	"github.com/rollcall-config/rollcall/internal/problem"
)

// Listed is [Spell] for a message.
func Listed(names []string, total int) problem.Phrase {
	names = names[:min(len(names), MaxNamed)]
	if len(names) == 0 || total == len(names) {
		return problem.Verbatim(strings.Join(names, ", "))
	}
	return problem.Say("%s and %d more", strings.Join(names, ", "), total-len(names))
}
