package format

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"testing"
)

func TestSetInAChildLeavesOpenWhatTheParentDoes(t *testing.T) {
	for _, c := range []struct {
		format       Format
		parent, want string
		edit         Edit
	}{
		{Env, "P=$HOME/a\n", "P=$HOME/b\n", set("P", "$HOME/b")},
		{Env, "P=\"$HOME/a b\"\n", "P=\"$HOME/b\"\n", set("P", "$HOME/b")},
		{Env, "P='$HOME/a'\n", "P='$HOME/b'\n", set("P", "$HOME/b")},
		{Env, "P=$HOME/a\n", "P='$USER'\n", set("P", "$USER")},
		{Env, "P=\"$A \\$B\"\n", "P=\"$A \\$B\"\n", set("P", "$A $B")},
		{PHPINI, "p = ${HOME}/a\n", "p = \"${HOME}/b\"\n", set("p", "${HOME}/b")},
		{PHPINI, "p = '${HOME}/a'\n", "p = '${HOME}/b'\n", set("p", "${HOME}/b")},
		{PHPINI, "p = PHP_EOL\n", "p = PHP_EOL\n", set("p", "PHP_EOL")},
		{PythonINI, "[s]\np = %(here)s/a\n", "[s]\np = %(here)s/b\n", set("s.p", "%(here)s/b")},
		{PythonINI, "[s]\np = %%(here)s/a\n", "[s]\np = %%(here)s/b\n", set("s.p", "%(here)s/b")},
		{PythonINI, "[s]\np = %H\n", "[s]\np = %M\n", set("s.p", "%M")},
		{INI, "[s]\np = %(here)s/a\n", "[s]\np = %(here)s/b\n", set("s.p", "%(here)s/b")},
	} {
		parent := fileOf(c.format, c.parent)
		got, err := parent.Edit(c.edit)
		wantContent(t, got, err, c.want)
		got, err = fileOf(c.format, "").EditOver(parent, c.edit)
		wantContent(t, got, err, c.want)
	}
	got, err := fileOf(PHPINI, "").EditOver(fileOf(PHPINI, "[PHP]\nlog = On\n"), set("log", "Off"))
	wantContent(t, got, err, "log = Off\n")
	got, err = fileOf(INI, "").EditOver(fileOf(PHPINI, "p = ${A}\n"), set("p", "${A}|b"))
	wantContent(t, got, err, "p = \"${A}|b\"\n")
}

func TestValuesThatAreListedAlikeDifferIfTheReaderSeesIt(t *testing.T) {
	for _, c := range []struct {
		format       Format
		a, b, wanted string
	}{
		{Env, `"$HOME"`, `'$HOME'`, "expanded|string"},
		{Env, "\"`id`\"", "'`id`'", "expanded|string"},
		{Env, `"$A \$B"`, `"\$A $B"`, "expanded at sign 1, escaped|expanded at sign 2, escaped"},
		{Env, `~/x`, `"~/x"`, "unquoted|string"},
		{Env, `a#b`, `"a#b"`, "unquoted|string"},
		{Env, `"a\nb"`, "\"a\nb\"", "escaped|string"},
		{Env, `${A:-a b}/x`, `"${A:-a b}/x"`, ""},
		{Env, `"a b$"`, `'a b$'`, ""},
		{Env, `"${rollcall:a b}"`, `'${rollcall:a b}'`, ""},
		{Env, `http://h/?a=b`, `"http://h/?a=b"`, ""},
		{PHPINI, `E_ALL`, `"E_ALL"`, "unquoted|string"},
		{PHPINI, `Off`, `"Off"`, "unquoted|string"},
		{PHPINI, `1|2`, `"1|2"`, "unquoted|string"},
		{PHPINI, `DIR "/x"`, `DIR/x`, "unquoted|string"},
		{PHPINI, `"${A}"`, `'${A}'`, "expanded|string"},
		{PHPINI, `${A}`, `"\${A}"`, "expanded|string"},
		{PHPINI, `${A}/x`, `"${A}/x"`, ""},
		{PHPINI, `128M`, `"128M"`, ""},
		{PHPINI, `${rollcall:a}`, `'${rollcall:a}'`, ""},
		{PythonINI, `%(h)s`, `%%(h)s`, "expanded|string"},
		{PythonINI, `%(a)s%%(b)s`, `%%(a)s%(b)s`, "expanded at sign 1|expanded at sign 2"},
		{PythonINI, `5%`, `5%%`, "raw|string"},
		{MySQLINI, `E_ALL`, `"E_ALL"`, ""},
	} {
		head := "[s]\nk="
		if c.format == Env {
			head = "k="
		}
		a, b := fileOf(c.format, head+c.a+"\n"), fileOf(c.format, head+c.b+"\n")
		got := ""
		for _, change := range DiffKeys(mustParse(t, a), mustParse(t, b)) {
			got = change.OldType + "|" + change.NewType
			for _, pair := range [][2]File{{a, b}, {b, a}} {
				result, err := Transfer(pair[0], pair[1], []string{change.Key})
				wantContent(t, result, err, string(pair[0].Content))
				result, err = Overlay(pair[1], pair[0])
				wantContent(t, result, err, string(pair[0].Content))
			}
		}
		if got != c.wanted {
			t.Errorf("%s: %s against %s is %q, want %q", c.format, c.a, c.b, got, c.wanted)
		}
	}
	const text = "[s]\nk=%(h)s\n"
	if changes := DiffKeys(mustParse(t, fileOf(INI, text)), mustParse(t, fileOf(PythonINI, text))); len(changes) > 0 {
		t.Errorf("naming the dialect changes %v", changes)
	}
}

func TestLinesKeepTheVariablesThatTheyWereWrittenFor(t *testing.T) {
	for _, c := range []struct{ name, base, from, want string }{
		{"both replaced", "URL=x\nHOST=a\n", "HOST=b\nURL=http://$HOST\n", "HOST=b\nURL=http://$HOST\n"},
		{"the other file's variable", "URL=x\n# where\nHOST=a", "URL=${HOST}\n", "# where\nHOST=a\nURL=${HOST}\n"},
		{"a new variable", "# u\r\nURL=$HOST\r\n", "HOST=b\n", "HOST=b\r\n# u\r\nURL=$HOST\r\n"},
		{"a chain", "C=1\nZ=1\nB=1\n", "A=2\nB=$A\nC=$B\n", "A=2\nB=$A\nC=$B\nZ=1\n"},
		{"what a moved line uses", "C=1\nA=1\nB=$A\n", "C=$B\n", "A=1\nB=$A\nC=$B\n"},
		{"a use before the change", "C=1\nOLD=$PATH\nPATH=/x\n", "C=$PATH\n", "OLD=$PATH\nPATH=/x\nC=$PATH\n"},
		{
			"a new use before a new change", "A=1\nOLD=1\n",
			"OLD=$PATH\nPATH=/x\nA=$PATH\n", "OLD=$PATH\nPATH=/x\nA=$PATH\n",
		},
		{"duplicates", "C=1\nA=1\nB=$A\nA=2\n", "C=$A\n", "A=1\nB=$A\nA=2\nC=$A\n"},
		{"the same duplicates", "P=/a\nP=$P:/b\n", "P=/a\nP=$P:/c\n", "P=/a\nP=$P:/c\n"},
		{"no variable", "A=1\nB=1\nH=a\n", "A='$H'\nB=\"\\$H\"\n", "A='$H'\nB=\"\\$H\"\nH=a\n"},
		{"itself", "PATH=/a\n", "PATH=$PATH:/b\n", "PATH=$PATH:/b\n"},
		{"no comment", "C=1\nT='\n# x'\nA=1\n", "C=$A\n", "A=1\nC=$A\nT='\n# x'\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			base, from := fileOf(Env, c.base), fileOf(Env, c.from)
			got, err := Overlay(base, from)
			wantContent(t, got, err, c.want)
			got, err = Transfer(from, base, namesIn(t, from))
			wantContent(t, got, err, c.want)
		})
	}
	got, err := Transfer(fileOf(Env, "OLD=$PATH\nPATH=/x\n"), fileOf(Env, "PATH=/y\n"), []string{"OLD"})
	wantContent(t, got, err, "OLD=$PATH\nPATH=/y\n")
	got, err = fileOf(Env, "URL=$HOST\n").Edit(set("HOST", "b"))
	wantContent(t, got, err, "HOST=b\nURL=$HOST\n")
	got, err = fileOf(Env, "").EditOver(fileOf(Env, "H=a\nU=$H\n"), set("U", "$H/x"), set("H", "b"))
	wantContent(t, got, err, "H=b\nU=$H/x\n")
	got, err = fileOf(Env, "").EditOver(fileOf(Env, "U=$H\nH=a\n"), set("H", "b"), set("U", "$H/x"))
	wantContent(t, got, err, "U=$H/x\nH=b\n")
	got, err = Overlay(fileOf(Env, "H=a\nU=$H\n"), fileOf(Env, "U=$H/x\nH=b\n"))
	wantContent(t, got, err, "H=b\nU=$H/x\n")
}

func namesIn(t *testing.T, f File) (names []string) {
	t.Helper()
	for _, key := range mustParse(t, f).Keys {
		names = append(names, key.Name)
	}
	return names
}

func TestLinesThatNoOrderSuitsAreRefused(t *testing.T) {
	for _, c := range []struct {
		format            Format
		base, from, cause string
	}{
		{Env, "A=1\nB=$A\n", "A=$B\n", `"B": it and "A" would each have to stand above the other`},
		{Env, "P=/x\n", "P=/a\nP=$P:/b\n", `"P": it uses an earlier line of "P"`},
		{Env, "A=0\n", "A=1\nB=$A\nA=2\n", `"B": it uses an earlier line of "A"`},
		{PHPINI, "a=x\nbase=1\n", "base=2\na=${base}/lib\n", `"a": it would arrive above "base"`},
	} {
		base, from := fileOf(c.format, c.base), fileOf(c.format, c.from)
		_, err := Overlay(base, from)
		wantProblem(t, err, c.cause)
		_, err = Transfer(from, base, namesIn(t, from))
		wantProblem(t, err, c.cause)
	}
	_, err := Overlay(fileOf(Env, "H=a\n"), fileOf(Env, "OLD=$H\nH=b\n"))
	wantProblem(t, err, `"OLD": it uses "H" above the line that overrides that`)
	_, err = Overlay(fileOf(PHPINI, "[PHP]\nbase=1\na=${base}\n"), fileOf(PHPINI, "a=${base}/lib\n"))
	wantProblem(t, err, `"a": it would arrive above "PHP.base"`)
}

// sourced is what a shell makes of lines that have no quotes.
func sourced(t *testing.T, f File) map[string]string {
	t.Helper()
	all := map[string]string{}
	for _, n := range mustParse(t, f).roots[0].children {
		all[n.key] = os.Expand(n.value, func(name string) string { return all[name] })
	}
	return all
}

func TestAFileThatSetsItsOwnVariablesReadsTheSameInAnother(t *testing.T) {
	r := rand.New(rand.NewPCG(15, 3))
	generate := func(mark string) File {
		text, keys := "", r.Perm(6)[:1+r.IntN(6)]
		for i, key := range keys {
			text += fmt.Sprintf("K%d=%s%[1]d", key, mark)
			for range min(i, r.IntN(3)) {
				text += fmt.Sprintf("-${K%d}", keys[r.IntN(i)])
			}
			text += "\n"
		}
		return fileOf(Env, text)
	}
	for range 300 {
		base, from := generate("b"), generate("f")
		laid, err := Overlay(base, from)
		if err != nil {
			t.Fatalf("%q over %q: %v", from.Content, base.Content, err)
		}
		promoted, err := Transfer(from, base, namesIn(t, from))
		wantContent(t, promoted, err, string(laid.Content))
		want := sourced(t, from)
		for _, key := range mustParse(t, base).Keys {
			if _, overridden := want[key.Name]; !overridden {
				want[key.Name] = os.Expand(key.Value, func(name string) string { return want[name] })
			}
		}
		if got := sourced(t, laid); !maps.Equal(got, want) {
			t.Fatalf("%q over %q is %q, read as %v", from.Content, base.Content, laid.Content, got)
		}
	}
}
