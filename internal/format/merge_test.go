package format

import (
	"slices"
	"strings"
	"testing"
)

const (
	onDev  = "spring.config.activate.on-profile: dev\n"
	onProd = "spring.config.activate.on-profile: prod\n"
)

type mergeCase struct {
	name                     string
	format                   Format
	base, mine, theirs, want string
}

func (c mergeCase) files() (base, mine, theirs File) {
	return fileOf(c.format, c.base), fileOf(c.format, c.mine), fileOf(c.format, c.theirs)
}

func spellConflict(c *Conflict) string {
	if c == nil {
		return "no conflict"
	}
	return strings.Join(c.Keys, " ") + c.Cause
}

func TestChangesToDifferentKeysAreMergedWithTheirLayout(t *testing.T) {
	for _, c := range []mergeCase{
		{"neighbours", Properties, "x=1\ny=1\n", "x=1\ny = 7\n", "x=2\ny=1\n", "x=2\ny = 7\n"},
		{"both append", Properties, "a=1\n", "a=1\n\n# m\nm=1\n", "a=1\n\n# t\nt=1\n", "a=1\n\n# t\nt=1\n\n# m\nm=1\n"},
		{"no last line end", Env, "A=1", "A=1\nM=1", "A=2\nT=1", "A=2\nT=1\nM=1"},
		{"CRLF", Properties, "a=1\r\nb=1\r\n", "b=1\r\nm=1\r\n", "a=1\r\nb=2\r\n", "b=2\r\nm=1\r\n"},
		{"flat keys have no parents", Properties, "a=1\n", "a=2\n", "a=1\na.b=1\n", "a=2\na.b=1\n"},
		{"the same change", YAML, "a: 1\nb: 1\n", "a: 2\nb: 1\n", "a: 2\nb: 3\n", "a: 2\nb: 3\n"},
		{
			"the same key at two places", Properties, "a=1\nb=1\n", "t=5\na=1\nb=2\n", "a=1\nb=1\nt=5\n",
			"a=1\nb=2\nt=5\n",
		},
		{"one line", JSON, `{"x":1,"y":1}`, `{"x":1, "y":7}`, `{"x":2,"y":1}`, `{"x":2, "y":7}`},
		{
			"commas", JSON, "{\n  \"a\": 1\n}\n", "{\n  \"a\": 1,\n  \"m\": 2\n}\n", "{\n  \"a\": 1,\n  \"t\": 3\n}\n",
			"{\n  \"a\": 1,\n  \"t\": 3,\n  \"m\": 2\n}\n",
		},
		{"a value and its comment", YAML, "a: 1 # old\n", "a: 1 # new\n", "a: 2 # old\n", "a: 2 # new\n"},
		{"one heading", YAML, "# v1\na: 1\nb: 1\n", "# m\na: 2\nb: 1\n", "# t\na: 1\nb: 2\n", "# t\n# m\na: 2\nb: 2\n"},
		{
			"two depths", YAML, "a:\n  x: 1\n", "a:\n  x: 1\n  m: 1\n", "a:\n  x: 1\nt: 1\n",
			"a:\n  x: 1\n  m: 1\nt: 1\n",
		},
		{
			"one new map", YAML, "a: 1\n", "a: 1\nd:\n  m: 1 # m\n", "a: 1\nd:\n  t: 1\n",
			"a: 1\nd:\n  t: 1\n  m: 1 # m\n",
		},
		{"one new table", TOML, "a = 1\n", "a = 1\n[d]\nm = 1\n", "a = 1\n[d]\nt = 1\n", "a = 1\n[d]\nt = 1\nm = 1\n"},
		{
			"a new section takes no key", INI, "[a]\nx=1\n", "[a]\nx=1\nm=1\n", "[a]\nx=1\n[b]\nt=1\n",
			"[a]\nx=1\nm=1\n[b]\nt=1\n",
		},
		{"indented anew", YAML, "a:\n  x: 1\n", "a:\n  x: 1\n  m: 1\n", "a:\n    x: 1\n", "a:\n    x: 1\n    m: 1\n"},
		{"moved", Properties, "a=1\nb=1\nc=1\n", "a=2\nb=1\nc=1\n", "b=1\nc=1\na=1\n", "b=1\nc=1\na=2\n"},
		{"items in place", YAML, "l: [a, b]\n", "l: [m, b]\n", "l: [a, t]\n", "l: [m, t]\n"},
		{"a map's last key", YAML, "a: 1\nd:\n  x: 1\n", "a: 1\n", "a: 1\nd:\n  x: 1\n  t: 1\n", "a: 1\nd:\n  t: 1\n"},
		{"a map and a key in it", YAML, "a: 1\nd:\n  x: 1\n  y: 1\n", "a: 1\n", "a: 2\nd:\n  x: 1\n", "a: 2\n"},
		{"a tag", YAML, "a: !Ref x\nb: 1\n", "a: !Sub x\nb: 1\n", "a: !Ref x\nb: 2\n", "a: !Sub x\nb: 2\n"},
		{"an anchor", YAML, "k: &k 1\nu: *k\n", "k: &k 2\nu: *k\n", "k: &k 1\nu: *k\nt: 1\n", "k: &k 2\nu: *k\nt: 1\n"},
		{
			"a new alias", YAML, "k: &k 1\nu: *k\n", "k: &k 1\nu: *k\nv: *k\n", "k: &k 2\nu: *k\n",
			"k: &k 2\nu: *k\nv: *k\n",
		},
		{
			"a new alias of a map", YAML, "k: &k {x: 1, y: 1}\n", "k: &k {x: 2, z: [1]}\n",
			"k: &k {x: 1, y: 1}\nv: *k\n", "k: &k {x: 2, z: [1]}\nv: *k\n",
		},
		{"of a list", YAML, "k: &k [a]\n", "k: &k [a]\nv: *k\n", "k: &k [b, a]\n", "k: &k [b, a]\nv: *k\n"},
		{
			"a new merge key", YAML, "k: &k {x: 1, y: 1}\n", "k: &k {x: 1, y: 1}\nv: {<<: *k, y: 7}\n",
			"k: &k {x: 2, y: 2, z: 2}\n", "k: &k {x: 2, y: 2, z: 2}\nv: {<<: *k, y: 7}\n",
		},
		{"two documents", YAML, "a: 1\n---\na: 1\n", "a: 2\n---\na: 1\n", "a: 1\n---\na: 3\n", "a: 2\n---\na: 3\n"},
		{
			"a document in front", YAML, "a: 1\n---\n" + onDev + "a: 1\n", "a: 1\n---\n" + onDev + "a: 2\n",
			"a: 1\n---\n" + onProd + "a: 1\n---\n" + onDev + "a: 1\n",
			"a: 1\n---\n" + onProd + "a: 1\n---\n" + onDev + "a: 2\n",
		},
		{
			"a document each", YAML, "a: 1\n", "a: 1\n---\n" + onDev + "a: 2\n", "a: 1\n---\n" + onProd + "a: 3\n",
			"a: 1\n---\n" + onProd + "a: 3\n---\n" + onDev + "a: 2\n",
		},
		{
			"a new document takes no key", Properties, "a=1\n", "a=1\nm=1\n", "a=1\n#---\n" + onDev + "a=2\n",
			"a=1\nm=1\n#---\n" + onDev + "a=2\n",
		},
		{
			"a directive", MySQLINI, "[mysqld]\na=1\n", "[mysqld]\na=1\n!includedir /m\n", "[mysqld]\na=2\nskip-x\n",
			"[mysqld]\na=2\nskip-x\n!includedir /m\n",
		},
		{
			"a comment in JSON", JSONC, "{\n  \"a\": 1\n}", "{\n  \"a\": 1,\n  // m\n  \"m\": 1\n}",
			"{\n  \"a\": 2 // t\n}", "{\n  \"a\": 2, // t\n  // m\n  \"m\": 1\n}",
		},
		{"from nothing", JSON, "", `{"m": 1}`, `{"t": 1}`, `{"t": 1, "m": 1}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got, conflict := Merge(c.files()); conflict != nil || string(got.Content) != c.want {
				t.Errorf("got %q, %s\nwant %q", got.Content, spellConflict(conflict), c.want)
			}
		})
	}
}

func TestChangesToOneKeyConflict(t *testing.T) {
	for _, c := range []mergeCase{
		{"two values", Properties, "x=1\ny=1\n", "x=2\ny=2\n", "x=3\ny=1\n", "x"},
		{"added at two places", Properties, "a=1\nb=1\n", "timeout=1\na=1\nb=1\n", "a=1\nb=1\ntimeout=2\n", "timeout"},
		{"added to a section", INI, "[s]\na=1\n", "[s]\ntimeout=1\na=1\n", "[s]\na=1\ntimeout=2\n", "s.timeout"},
		{"two types", JSON, `{"a":0}`, `{"a":1}`, `{"a":"1"}`, "a"},
		{"deleted and edited", Env, "A=1\nB=1\n", "B=1\n", "A=2\nB=1\n", "A"},
		{"a value above a key", YAML, "d:\n  x: 1\n", "d: off\n", "d:\n  x: 1\n  y: 1\n", "d"},
		{"both new, one above", YAML, "a: 1\n", "a: 1\nd: 1\n", "d:\n  x: 1\na: 1\n", "d"},
		{"a deleted section", YAML, "a: 1\nd: {x: 1, y: 1}\n", "a: 1\n", "a: 1\nd: {x: 1, y: 1, z: 1}\n", "d"},
		{"a key of a deleted one", YAML, "a: 1\nd: {x: 1, y: 1}\n", "a: 1\n", "a: 1\nd: {x: 2, y: 1}\n", "d.x d"},
		{"a longer list", YAML, "l: [a, b]\n", "l: [n, a, b]\n", "l: [a, c]\n", "l"},
		{"both append", JSON, `{"l":[1]}`, `{"l":[1,2]}`, `{"l":[1,3]}`, "l"},
		{"a flat list", Properties, "l[0]=a\n", "l[0]=a\nl[1]=b\n", "l[0]=c\n", "l"},
		{
			"items that swap", YAML, "l: [{n: a, p: 1}, {n: b, p: 1}]\n", "l: [{n: b, p: 1}, {n: a, p: 1}]\n",
			"l: [{n: a, p: 2}, {n: b, p: 1}]\n", "l",
		},
		{"dotted and nested", YAML, "a: 1\n", "a: 1\nd.t: 1\n", "d:\n  t: 2\na: 1\n", "d.t"},
		{"two spellings", YAML, "a: 1\n", "a: 1\nmaxPool: 1\n", "max-pool: 2\na: 1\n", "max-pool maxPool"},
		{"a tag and a value", YAML, "a: !Ref x\n", "a: !Sub x\n", "a: !Ref y\n", "a"},
		{"quotes that matter", YAML, "a: no\n", "a: 'no'\n", "a: yes\n", "a"},
		{
			"an anchor that moves", YAML, "k: &k 1\nj: 2\nu: *k\n", "k: 1\nj: &k 2\nu: *k\n",
			"k: &k 1\nj: 2\nu: *k\nv: *k\n", "v",
		},
		{"a later document", YAML, "a: 1\n---\na: 1\n", "a: 1\n---\na: 2\n", "a: 1\n---\na: 3\n", "#2.a"},
		{
			"a document's profile", YAML, "a: 1\n---\n" + onDev + "a: 1\n", "a: 1\n---\n" + onProd + "a: 1\n",
			"a: 1\n---\n" + onDev + "a: 1\nb: 1\n", "#2",
		},
		{
			"documents that look alike", YAML, "x: 1\n---\na: 1\n---\na: 2\n", "x: 1\n---\na: 1\nm: 1\n---\na: 2\n",
			"x: 1\n---\na: 3\n", unclearDocuments,
		},
		{"a repeated key", PHPINI, "extension=a\n", "extension=a\nextension=m\n", "extension=t\n", "extension"},
		{"one directive", MySQLINI, "!include /a/b\n", "!include /m/b\n", "!include /a/t\n", tangledLayout},
		{"one comment", YAML, "a: 1 # a\n", "a: 1 # m\n", "a: 1 # t\n", tangledLayout},
		{"errors", JSON, `{"a":1}`, `{"a":`, `{"a":2}`, doesNotParse},
		{"text", Text, "a\n\n\nb\n", "m\n\n\nb\n", "a\n\n\nt\n", noKeys},
		{"XML", XML, "<a/>", "<b/>", "<c/>", noKeys},
	} {
		t.Run(c.name, func(t *testing.T) {
			base, mine, theirs := c.files()
			if got, conflict := Merge(base, mine, theirs); spellConflict(conflict) != c.want {
				t.Errorf("got %q, %s\nwant a conflict: %s", got.Content, spellConflict(conflict), c.want)
			}
			if got, conflict := Merge(base, theirs, mine); conflict == nil {
				t.Errorf("with the sides swapped: %q", got.Content)
			}
		})
	}
}

func TestSettlingTakesTheWinnersValuesAndMergesTheRest(t *testing.T) {
	for _, c := range []mergeCase{
		{"a value", Properties, "x=1\ny=1\nz=1\n", "x=2\ny=2\nz=1\n", "x=3\ny=1\n# t\nz=3\n", "x=2\ny=2\n# t\nz=3\n"},
		{"added twice", YAML, "a: 1\n", "timeout: 1\na: 1\n", "a: 2\ntimeout: 2\n", "timeout: 1\na: 2\n"},
		{"a list", YAML, "l: [a]\nb: 1\n", "l: [a, m]\nb: 1\n", "l: [t, u, a]\nb: 2\n", "l: [a, m]\nb: 2\n"},
		{"a deletion", Env, "A=1\nB=1\n", "A=2\nB=1\n", "B=2\n", "B=2\nA=2\n"},
		{"a section", YAML, "d: {x: 1, y: 1}\na: 1\n", "a: 1\n", "d: {x: 2, y: 1, z: 1}\na: 2\n", "a: 2\n"},
	} {
		if got, conflict := Settle(c.files()); string(got.Content) != c.want {
			t.Errorf("%s: got %q, %s\nwant %q", c.name, got.Content, spellConflict(conflict), c.want)
		}
	}
}

func TestAMergeKeepsEitherSidesNewCharset(t *testing.T) {
	in := func(charset, text string) File {
		f, err := File{Format: YAML, Charset: charset}.WithText(text)
		if err != nil {
			t.Fatal(err)
		}
		return f
	}
	base, recoded, edited := in("utf-8", "a: 北\n"), in("gbk", "a: 北\n"), in("utf-8", "a: 北\nb: 京\n")
	want := in("gbk", "a: 北\nb: 京\n")
	for _, sides := range [][2]File{{recoded, edited}, {edited, recoded}} {
		got, conflict := Merge(base, sides[0], sides[1])
		if got.Charset != want.Charset || string(got.Content) != string(want.Content) {
			t.Errorf("got %q in %s, %s", got.Content, got.Charset, spellConflict(conflict))
		}
	}
	for cause, others := range map[string][]File{
		otherCharset: {in("utf-8", "a: 北\nb: 😀\n"), in("big5", "a: 北\n")},
		otherFormat:  {fileOf(Properties, "a: 北\n")},
	} {
		for _, other := range others {
			if _, conflict := Merge(base, recoded, other); spellConflict(conflict) != cause {
				t.Errorf("with %q: got %s, want %s", other.Content, spellConflict(conflict), cause)
			}
		}
	}
}

func TestAMergeTakesANewDialectThatReadsTheOtherSideAlike(t *testing.T) {
	base, declared := fileOf(INI, "[s]\na=1\n"), fileOf(MySQLINI, "[s]\na=2\n")
	got, conflict := Merge(base, fileOf(INI, "[s]\na=1\nm=1\n"), declared)
	if got.Format != MySQLINI || string(got.Content) != "[s]\na=2\nm=1\n" {
		t.Errorf("got %q as %s, %s", got.Content, got.Format, spellConflict(conflict))
	}
	if _, conflict := Merge(base, fileOf(INI, "[s]\na=1\nm=x#y\n"), declared); spellConflict(conflict) != otherFormat {
		t.Errorf("a value that the dialect would cut: %s", spellConflict(conflict))
	}
}

func TestTakingBackKeepsWhatWasAddedSince(t *testing.T) {
	for _, c := range []mergeCase{
		{"its comment", YAML, "# for now\na: 2\nb: 1\n", "a: 1\nb: 1\n", "# for now\na: 2\nb: 2\n", "a: 1\nb: 2\n"},
		{
			"its map", YAML, "a: 1\nd:\n  x: 1\n  y: 1\n", "a: 1\n", "a: 1\nd:\n  x: 1\n  y: 1\n  z: 1\n",
			"a: 1\nd:\n  z: 1\n",
		},
		{"a comment in the way", YAML, "a: 2 # now\n", "a: 1 # was\n", "a: 2 # later\n", "a: 1 # later\n"},
	} {
		changed, before, current := c.files()
		if got, conflict := TakeBack(before, changed, current); string(got.Content) != c.want {
			t.Errorf("%s: got %q, %s\nwant %q", c.name, got.Content, spellConflict(conflict), c.want)
		}
	}
}

func TestAnEditOverlapsWithWhatItsAuthorHasNotSeen(t *testing.T) {
	earlier, current := fileOf(YAML, "x: 1\ny: 1\n"), fileOf(YAML, "x: 2\ny: 1\nd: {a: 1, b: 1}\n")
	for edit, want := range map[Edit]string{
		set("y", "2"): "no conflict", set("d.c", "1"): "no conflict",
		set("x", "3"): "x", set("x", "1"): "x", del("x"): "x", set("d.a", "2"): "d.a",
	} {
		next, err := current.Edit(edit)
		if got := spellConflict(Overlap(earlier, current, next)); err != nil || got != want {
			t.Errorf("%+v: got %s, %v, want %s", edit, got, err, want)
		}
	}
}

func TestAGistDependsOnTheChangeAlone(t *testing.T) {
	gist := func(old, new string) []string {
		return Gist(mustParse(t, fileOf(YAML, old)), mustParse(t, fileOf(YAML, new)))
	}
	reviewed := gist("a: 1\n", "a: 2\n# why\nd:\n  m: 1\n")
	moved := gist("# t\nd:\n  t: 1\na: 1\n", "# t\nd:\n  t: 1\n  # why\n  m: 1\na: 2\n")
	if !slices.Equal(moved, reviewed) {
		t.Errorf("on other keys it is %q, and was %q", moved, reviewed)
	}
	for _, other := range [][2]string{
		{"a: 0\n", "a: 2\n# why\nd:\n  m: 1\n"},
		{"a: 1\n", "a: '2'\n# why\nd:\n  m: 1\n"},
		{"a: 1\n", "a: 2\n# why\nd:\n  m: !x 1\n"},
		{"a: 1\n", "a: 2\n# how\nd:\n  m: 1\n"},
		{"a: 1\n", "a: 2\n# why\n---\nd:\n  m: 1\n"},
	} {
		if slices.Equal(gist(other[0], other[1]), reviewed) {
			t.Errorf("%q has the gist of another change", other)
		}
	}
}
