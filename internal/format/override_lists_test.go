package format

import "testing"

func TestAnEditInAnInheritedListCopiesIt(t *testing.T) {
	const ref = "${rollcall:h}"
	for _, c := range []struct {
		format            Format
		parent, own, want string
		edit              Edit
	}{
		{YAML, "z: 1\nl: [a, '" + ref + "']\n", "", "l:\n  - c\n  - '" + ref + "'\n", set("l[0]", "c")},
		{
			YAML, "l:\n  # one\n  - a\n  - b # two\n",
			"z: 1\n", "z: 1\nl:\n  # one\n  - a\n  - b # two\n  - c\n", set("l[2]", "c"),
		},
		{YAML, "m:\n  l:\n    - {a: 1, b: '2'}\n", "", "m:\n  l:\n    - a: 1\n      b: '3'\n", set("m.l[0].b", "3")},
		{YAML, "l: [a, b]\n", "", "l:\n  - b\n", del("l[0]")},
		{YAML, "l: [a]\n", "", "l: []\n", del("l[0]")},
		{YAML, "x: &x [a, b]\nl: *x\n", "", "l:\n  - a\n  - c\n", set("l[1]", "c")},
		{YAML, "- a\n- b\n", "", "- a\n- c\n", set("[1]", "c")},
		{
			YAML, "l: [x]\n---\n@: dev\nl:\n  - a # c\n  - b\n",
			"z: 1\n", "z: 1\n---\n@: dev\nl:\n  - a # c\n  - c\n", set("#2.l[1]", "c"),
		},
		{JSON, `{"l": [1, "2"]}`, `{"z": 1}`, `{"z": 1, "l": [1, "3"]}`, set("l[1]", "3")},
		{TOML, "[[s]]\na = 1\n[[s]]\na = 2\n", "", "[[s]]\na = 1\n\n[[s]]\na = 3\n", set("s[1].a", "3")},
		{Properties, "z=1\nl[0]=" + ref + "\nl[1].a=b\n", "", "l[0]=" + ref + "\nl[1].a=c\n", set("l[1].a", "c")},
		{PHPINI, "[P]\ne=A_B\ne=b\nz=1\n", "", "[P]\ne = A_B\ne = b\ne = c\n", set("P.e[2]", "c")},
		{PHPINI, "[P]\ne=a\n", "", "[P]\ne = a\ne = c\n", set(`["P"].e[1]`, "c")},
		{PHPINI, "a[]=1\n", "", "a[] = 1\na[] = 2\n", set("a[]", "2")},
		{MySQLINI, "[m]\ne=a\ne=b\n", "[m]\nz=1\n", "[m]\nz=1\ne=b\n", del("m.e[0]")},
	} {
		parent, own := spell(c.format, c.parent), spell(c.format, c.own)
		got, err := own.EditOver(parent, c.edit)
		wantContent(t, got, err, string(spell(c.format, c.want).Content))
		before, after := own.CopiedLists(parent, c.edit), got.CopiedLists(parent, c.edit)
		if len(before) != 1 || len(after) != 0 {
			t.Errorf("%q: copies %q, and then %q", c.parent, before, after)
		}
	}
	_, err := fileOf(PHPINI, "").EditOver(fileOf(PHPINI, "e=a\ne=b\n"), del("e[0]"), del("e[1]"))
	wantProblem(t, err, "delete it in the parent")
	_, err = fileOf(YAML, "").EditOver(fileOf(YAML, "l: [a]\n"), set("l[2]", "c"))
	wantProblem(t, err, "its next item is [1]")
}
