package format

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// randomINI returns a file of repeated keys, keys alone and directives, and what follows each key on its lines.
func randomINI(r *rand.Rand, f Format) (File, map[string][]string) {
	var text strings.Builder
	lines := map[string][]string{}
	for range r.IntN(4) {
		section := pick(r, []string{"a", "b", "c"})
		text.WriteString("[" + section + "]\n")
		for range r.IntN(6) {
			key, rest := pick(r, []string{"x", "y", "z[]"}), pick(r, []string{"=1", "=2", "=", "", `="3"`})
			if line := "!include /" + key; f.iniDialect().isDirective(line) && r.IntN(6) == 0 {
				text.WriteString(line + "\n")
				lines[line] = nil
				continue
			}
			text.WriteString(pick(r, []string{"", "", "; note\n", "\n"}) + key + rest + "\n")
			lines[section+"."+key] = append(lines[section+"."+key], rest)
		}
	}
	return fileOf(f, text.String()), lines
}

// linesIn reads such a file back without the parser.
func linesIn(f File) map[string][]string {
	lines, section := map[string][]string{}, ""
	for line := range strings.SplitSeq(string(f.Content), "\n") {
		switch key, value, assigns := strings.Cut(strings.ReplaceAll(line, " ", ""), "="); {
		case line == "" || line[0] == ';':
		case line[0] == '[':
			section = strings.Trim(line, "[]")
		case line[0] == '!':
			lines[line] = nil
		case assigns:
			lines[section+"."+key] = append(lines[section+"."+key], "="+value)
		default:
			lines[section+"."+key] = append(lines[section+"."+key], "")
		}
	}
	return lines
}

func TestINILinesArriveAsWrittenAndListsWhole(t *testing.T) {
	for _, format := range iniFormats {
		for seed := range seeds(200) {
			r := rand.New(rand.NewPCG(seed, 8))
			parent, want := randomINI(r, format)
			child, childs := randomINI(r, format)
			checkKeyReader(t, child)
			check := func(what string, got File, err error, want map[string][]string) {
				if diff := cmp.Diff(want, linesIn(got)); err != nil || diff != "" {
					t.Fatalf(
						"%s, %s: %v\n%s\n%s=====\n%s=====\n%s",
						format,
						what,
						err,
						diff,
						parent.Content,
						child.Content,
						got.Content,
					)
				}
			}
			maps.Copy(want, childs)
			got, err := Overlay(parent, child)
			check("inheritance", got, err, want)

			from, to := mustParse(t, child), mustParse(t, parent)
			names := slices.Concat(from.Directives(), to.Directives())
			for _, change := range DiffKeys(to, from) {
				names = append(names, change.Key)
			}
			got, err = Transfer(child, parent, names)
			check("promotion", got, err, childs)
		}
	}
}
