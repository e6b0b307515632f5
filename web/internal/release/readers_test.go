package release_test

import (
	"testing"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
)

// Each case is a file as an earlier version stored and delivered it, with the item pw.
func TestAFileStoredBeforeItsDialectBlocksNoOtherChange(t *testing.T) {
	const reference = "${rollcall:pw}"
	for _, c := range []struct {
		name                string
		stored              format.Format
		head, pw, was, want string
		wantFormat          format.Format
		warnings            int
	}{
		{"my.cnf", format.INI, "[client]\npassword=", "ab", "ab", "ab", format.INI, 0},
		{"my.cnf", format.INI, "[client]\npassword=", "ab#cd", "ab#cd", `"ab#cd"`, format.INI, 0},
		{"my.cnf", format.INI, "[client]\npassword=", `a\b`, `a\b`, `"a\\b"`, format.MySQLINI, 0},
		{"my.cnf", format.Text, "[client]\npassword=", "ab#cd", "ab#cd", "ab#cd", format.Text, 1},
		{"app.ini", format.INI, "[db]\npw=", "5%", "5%", "5%", format.INI, 1},
		{".env", format.Env, "PW=", "it's $5", `"it's \$5"`, `"it's \$5"`, format.Env, 1},
	} {
		file, item := wire.Ref{Kind: wire.File, Name: c.name}, wire.Ref{Kind: wire.Item, Name: "pw"}
		with := func(value string) release.Set {
			return release.Set{
				file: {Ref: file, File: format.File{Format: c.stored, Content: []byte(c.head + value + "\n")}},
				item: {Ref: item, File: format.File{Content: []byte(c.pw)}},
			}
		}
		stable := release.Snapshot{Own: with(reference), Resolved: with(c.was)}
		resolved, findings, err := release.Check(stable, release.Layers{{Entries: stable.Own}}, nil, release.Shortcuts{})
		got := resolved[file]
		if err != nil || len(findings) > 0 || string(got.Content) != c.head+c.want+"\n" || got.Format != c.wantFormat {
			t.Errorf("%s with %q is %s %q: %v, %v", c.name, c.pw, got.Format, got.Content, findings, err)
		}

		_, findings, err = release.Check(stable, release.Layers{{Entries: with(reference + "\nother=1")}}, nil, release.Shortcuts{})
		if errs, warnings := release.Split(findings); err != nil || len(errs) > 0 || len(warnings) != c.warnings {
			t.Errorf("another key of %s with %q: %v, %v", c.name, c.pw, findings, err)
		}
	}
}
