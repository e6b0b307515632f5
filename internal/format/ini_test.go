package format

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

var iniFormats = []Format{INI, MySQLINI, PHPINI, PythonINI, RawINI}

func listing(doc *Document) string {
	var rows []string
	for _, key := range doc.Keys {
		if key.Type == Flag {
			rows = append(rows, key.Name)
		} else {
			rows = append(rows, key.Name+"="+key.Value)
		}
	}
	return strings.Join(rows, "|")
}

func TestINIKeys(t *testing.T) {
	for _, c := range []struct {
		format     Format
		text, want string
	}{
		{INI, "[m]\nskip-x\n!includedir /x\n!include C:\\y\n%include z\n.include = 1\n", "m.skip-x|m..include=1"},
		{INI, "[P]\ne=a\nf=1\n[Q]\ne=q\n[P]\ne=b\n", "P.e[0]=a|P.f=1|Q.e=q|P.e[1]=b"},
		{INI, "a[]=1\nb[3]=1\nb[]=2\nc[x]=1\nc[x]=2\n", "a[0]=1|b[3]=1|b[4]=2|c[x]=2"},
		{
			MySQLINI, "[m] x\na=b#c\n  d # e\nf='#' # g\nh=a\\sb\\x\\\ni:j=k;l\n! include /x\n",
			`m.a=b|m.d|m.f=#|m.h=a b\x\|m.i:j=k;l`,
		},
		{
			PHPINI, "a=b;c\n  d=\"x\\\"\\n\" y 'z;'\ne=\"C:\\\"\nf=\"1\n;2\"\ng=E_ALL & ~E_NOTICE\n",
			"a=b|d=x\"\\ny z;|e=C:\\|f=1\n;2|g=E_ALL & ~E_NOTICE",
		},
		{PythonINI, "[s]\na=\"x\" ; y\nb=1%%\n  c=2\n\n  ; no\n  d\n\ne=%H%%\n", "s.a=\"x\" ; y|s.b=1%\nc=2\n\nd|s.e=%H%%"},
		{RawINI, "[s]\nb=1%%\n", "s.b=1%%"},
	} {
		f := fileOf(c.format, c.text)
		if got := listing(mustParse(t, f)); got != c.want {
			t.Errorf("%s %q:\ngot  %q\nwant %q", c.format, c.text, got, c.want)
		}
		checkKeyReader(t, f, "m.!includedir /x", "P.e", "a[]")
	}
}

func TestWhatADialectsReaderWouldTripOverIsWarnedOf(t *testing.T) {
	for _, c := range []struct {
		format     Format
		text, want string
	}{
		{PHPINI, "a = 1 # checked\nb = \"x # y\"\n", "looks like a comment"},
		{RawINI, "[s]\na = 1 ; checked\nb = x;y\n", "looks like a comment"},
		{MySQLINI, "\uFEFF[s]\na = 1 # checked\n", "byte order mark"},
	} {
		warnings := mustParse(t, fileOf(c.format, c.text)).Warnings
		if len(warnings) != 1 || !strings.Contains(warnings[0].Message, c.want) {
			t.Errorf("%s %q: %v", c.format, c.text, warnings)
		}
	}
}

func TestINIInheritance(t *testing.T) {
	for _, c := range []struct {
		name                string
		formats             []Format
		parent, child, want string
	}{
		{
			"bare keys and directives", []Format{INI, MySQLINI},
			"[mysqld]\nport=1\n", "[mysqld]\nskip-name-resolve\n!includedir /x\n",
			"[mysqld]\nport=1\nskip-name-resolve\n!includedir /x\n",
		},
		{"a bare key over a value", iniFormats, "[m]\na = 0\nb=\n", "[m]\na\nb\n", "[m]\na\nb\n"},
		{"a value over a bare key", iniFormats, "[m]\na\nb\nc=1\n", "[m]\na=0\nb=\n", "[m]\na=0\nb=\nc=1\n"},
		{
			"a directive that both have", []Format{INI, MySQLINI}, "!include /x\n[m]\na=1\n", "!include /x\n",
			"!include /x\n[m]\na=1\n",
		},
		{
			"directives before and after the keys", []Format{INI, MySQLINI},
			"[m]\na=1\n[c]\nb=1\n", "!include /top\n[m]\n!include /first\na=2\n!include /last\n",
			"!include /top\n\n[m]\n!include /first\na=2\n[c]\nb=1\n!include /last\n",
		},
		{
			"a list into a section", iniFormats, "[PHP]\na=1\n", "[PHP]\nextension=redis\nextension=gd\n",
			"[PHP]\na=1\nextension=redis\nextension=gd\n",
		},
		{"a list over one line", iniFormats, "[P]\ne=x\na=1\n", "[P]\ne=r\ne=g\n", "[P]\ne=r\ne=g\na=1\n"},
		{"one line over a list", iniFormats, "[P]\ne=x\ne=y\na=1\n", "[P]\ne=r\n", "[P]\ne=r\na=1\n"},
		{"a longer list", iniFormats, "[P]\ne=x\ne=y\na=1\n", "[P]\ne=1\ne=2\ne=3\ne=4\n", "[P]\ne=1\ne=2\ne=3\ne=4\na=1\n"},
		{"a shorter list", iniFormats, "[P]\ne=x\na=1\ne=y\ne=z\n", "[P]\ne=1\ne=2\n", "[P]\ne=1\na=1\ne=2\n"},
		{"an array", []Format{INI, PHPINI}, "a[]=1\na[]=2\nb[0]=1\n", "a[]=3\nb[]=1\nb[]=2\n", "a[]=3\nb[]=1\nb[]=2\n"},
		{"the child's quotes", iniFormats, "[s]\na='x'\n", "[s]\na=\"x\"\n", "[s]\na=\"x\"\n"},
		{
			"what PHP works out", []Format{PHPINI}, "a=1\nb=\"On\"\n", "a=E_ALL & ~E_NOTICE\nb=On\nc=${X} \"/y\"\n",
			"a=E_ALL & ~E_NOTICE\nb=On\nc=${X} \"/y\"\n",
		},
		{
			"PHP's sections do not count", []Format{PHPINI}, "[PHP]\nm=1\n[PATH=/x]\nm=3\n", "m=2\n",
			"m=2\n\n[PHP]\n[PATH=/x]\nm=3\n",
		},
		{"interpolation", []Format{INI, PythonINI}, "[s]\n  a=1\n", "[s]\na=%(b)s\n x%%\n", "[s]\n  a=%(b)s\n      x%%\n"},
		{"quotes that a shell minds", []Format{Env}, "A=\"$x\"\n", "A='$x'\nB='1\n$y'\n", "A='$x'\nB='1\n$y'\n"},
		{"export", []Format{Env}, "A=1\n", "export A=1\nexport B=2\n", "export A=1\nexport B=2\n"},
		{"a variable before its use", []Format{Env}, "A=1\n", "B=2\nA=${B}\n", "B=2\nA=${B}\n"},
	} {
		for _, f := range c.formats {
			t.Run(c.name+"/"+string(f), func(t *testing.T) {
				got, err := Overlay(fileOf(f, c.parent), fileOf(f, c.child))
				wantContent(t, got, err, c.want)
			})
		}
	}
}

func TestINIEdits(t *testing.T) {
	const list = "[P]\ne=a\ne=b\nx=1\n"
	for _, c := range []struct {
		format     Format
		text, want string
		edits      []Edit
	}{
		{INI, list, "[P]\ne=a\ne=c\ne=d\nx=1\n", []Edit{set("P.e[1]", "c"), set("P.e[2]", "d")}},
		{INI, list, "[P]\ne=b\nx=1\n", []Edit{del("P.e[0]")}},
		{INI, list, "[P]\nx=1\n", []Edit{del("P.e")}},
		{INI, list, "[P]\ne=c\nx=1\n", []Edit{del("P.e"), set("P.e", "c")}},
		{INI, list, "[P]\ne=a\ne=b\nx=2\nx=3\n", []Edit{set("P.x[0]", "2"), set("P.x[1]", "3")}},
		{
			INI, "[m]\nskip\n!includedir /x\n", "[m]\nskip = 0\nb = 1\n!includedir /x\n",
			[]Edit{set("m.skip", "0"), set("m.b", "1")},
		},
		{PHPINI, "a[]=1\n", "a[]=1\na[]=2\na[]=3\n", []Edit{set("a[1]", "2"), set("a[]", "3")}},
		{
			PHPINI, "[PHP]\n", "[PHP]\nextension = a\nextension = b\n",
			[]Edit{set("PHP.extension[0]", "a"), set("PHP.extension[1]", "b")},
		},
		{
			PHPINI, "", "opcache.jit = 1\n\n[Date]\ndate.timezone = \"UTC\"\n",
			[]Edit{set("opcache.jit", "1"), set("Date.date.timezone", "UTC")},
		},
		{
			PHPINI, "a=1\nb=1\nc=1\n", "a=\"ab;cd\"\nb=\"ab|cd\"\nc=\"a=b(c)!\"\n",
			[]Edit{set("a", "ab;cd"), set("b", "ab|cd"), set("c", "a=b(c)!")},
		},
		{PHPINI, "a=On\nb=x\n", "a=Off\nb=\"Off\"\n", []Edit{set("a", "Off"), set("b", "Off")}},
		{PHPINI, "", "error_reporting = E_ALL & ~E_NOTICE\n", []Edit{set("error_reporting", "E_ALL & ~E_NOTICE")}},
		{
			PHPINI, "a=${A}/x\nb=1\n", "a=\"${A}/\\${B}\"\nb=${rollcall:b}\n",
			[]Edit{set("a", "${A}/${B}"), set("b", "${rollcall:b}")},
		},
		{
			MySQLINI, "", "[mariadb-11.4]\nv.p = \"ab#cd\"\nq = \"a\\\\b\\\"c\"\n",
			[]Edit{set("mariadb-11.4.v.p", "ab#cd"), set("mariadb-11.4.q", `a\b"c`)},
		},
		{
			PythonINI, "[s]\na=%(here)s/x\nb=%H\n", "[s]\na=%(here)s/5%%\nb=%M\n",
			[]Edit{set("s.a", "%(here)s/5%"), set("s.b", "%M")},
		},
		{INI, "a=5%\nb=\"x\"\n", "a=6%\nb=\"6% ; y\"\n", []Edit{set("a", "6%"), set("b", "6% ; y")}},
		{Env, "A=$X\nB=\"x\"\n", "A='a$b'\nB=\"1\n2\"\n", []Edit{set("A", "a$b"), set("B", "1\n2")}},
	} {
		got, err := fileOf(c.format, c.text).Edit(c.edits...)
		wantContent(t, got, err, c.want)
	}
}

func TestINIEditsThatAreRefused(t *testing.T) {
	for _, c := range []struct {
		format Format
		text   string
		edit   Edit
		cause  string
	}{
		{INI, "e=a\ne=b\n", set("e", "c"), "a list of 2 lines"},
		{INI, "e=a\ne=b\n", set("e[3]", "c"), "its next item is [2]"},
		{INI, "[m]\n!includedir /x\n", del("m.!includedir /x"), "no such key"},
		{INI, "a=1\n", set("a", "x ; y"), "configparser would keep those"},
		{INI, "a=1\nb=\"x\"\n", set("a", "x;y"), "configparser would keep those"},
		{INI, "a=1\n", set("a", "5%"), "% doubled"},
		{MySQLINI, "", set("port", "1"), "outside a group"},
		{MySQLINI, "[m]\n", set("m.a", strings.Repeat("x", 4090)), "4,092 bytes"},
		{PHPINI, "", set("a(b)", "1"), "PHP reads no key"},
		{PHPINI, "[PHP]\nmemory_limit=1\n", set("memory_limit", "2"), `use "PHP.memory_limit"`},
		{RawINI, "[s]\nport=1\n", set("s.Port", "2"), `use "s.port"`},
		{RawINI, "[s]\n", set("s.a", " x"), "white space"},
		{Env, "A=1\n", set("A", "it's $5"), "a shell and dotenv"},
		{Env, "A=$X/a\n", set("A", "$X/$Y"), "beside the $NAME"},
	} {
		_, err := fileOf(c.format, c.text).Edit(c.edit)
		wantProblem(t, err, c.cause)
	}
}

func TestAChildsKeyIsWrittenLikeTheOneThatItOverrides(t *testing.T) {
	parent := fileOf(PHPINI, "[www]\npm.max = 1\nlog = On\n")
	got, err := fileOf(PHPINI, "").EditOver(parent, set("www.pm.max", "2"), set("www.log", "Off"), set("www.pm.min", "1"))
	wantContent(t, got, err, "[www]\npm.max = 2\nlog = Off\npm.min = 1\n")
}

func TestINITransfer(t *testing.T) {
	for _, c := range []struct {
		from, to, want string
		keys           []string
	}{
		{"[m]\na\nb=\n", "[m]\na=\nb\n", "[m]\na\nb = \n", nil},
		{"[P]\ne=r\ne=g\n", "[P]\ne=g\nx=1\n", "[P]\ne=r\ne=g\nx=1\n", []string{"P.e", "P.e[0]", "P.e[1]"}},
		{"[P]\ne=r\ne=g\n", "[P]\ne=c\ne=g\n", "[P]\ne=r\ne=g\n", nil},
		{"[P]\ne=g\n", "[P]\ne=r\ne=g\n", "[P]\ne=g\n", nil},
		{
			"[m]\n!include /a\n!include /c\n", "[m]\n!include /b\nx=1\n", "[m]\nx=1\n!include /a\n",
			[]string{"!include /a", "!include /b"},
		},
	} {
		for _, f := range []Format{INI, MySQLINI} {
			from, to, keys := fileOf(f, c.from), fileOf(f, c.to), slices.Clone(c.keys)
			if keys == nil {
				for _, change := range DiffKeys(mustParse(t, to), mustParse(t, from)) {
					keys = append(keys, change.Key)
				}
			}
			got, err := Transfer(from, to, keys)
			wantContent(t, got, err, c.want)
		}
	}
	got, err := Transfer(fileOf(INI, "a=x|y\n"), fileOf(PHPINI, "a=1\n"), []string{"a"})
	wantContent(t, got, err, "a=\"x|y\"\n")
}

func TestTheLastOfARepeatedKeyIsEffective(t *testing.T) {
	if key, found := mustParse(t, fileOf(INI, "[s]\na=1\na=2\n")).Effective("s.a"); !found || key.Value != "2" {
		t.Errorf("got %v, %v", key, found)
	}
}

func TestReferencesLeaveWhatTheReaderWorksOut(t *testing.T) {
	items := lookupIn(map[string]string{"p": `a$b"%`, "mask": "E_ALL & ~E_NOTICE", "n": "8", "w": "a b"})
	for _, c := range []struct {
		format     Format
		text, want string
		doubts     int
	}{
		{PHPINI, "a=${HOME}/@p}\nb=DIR \"/@p}\"\n", "a=${HOME}/\"a\\$b\\\"%\"\nb=DIR \"/a\\$b\\\"%\"\n", 0},
		{PHPINI, "error_reporting=@mask}\na=E_ALL & ~@n}\n", "error_reporting=E_ALL & ~E_NOTICE\na=E_ALL & ~8\n", 0},
		{PythonINI, "[s]\na=%(here)s/@p}\n", "[s]\na=%(here)s/a$b\"%%\n", 0},
		{INI, "[s]\na=%(here)s/@w}\nb=@p}\n", "[s]\na=%(here)s/a b\nb=a$b\"%\n", 1},
		{Env, "A=\"@p}\"\nB=$HOME/@w}\n", "A='a$b\"%'\nB=\"$HOME/a b\"\n", 0},
		{Env, "A=$HOME/@p}\nB=$HOME@n}\n", "A=\"$HOME/a\\$b\\\"%\"\nB=$HOME8\n", 2},
	} {
		f := fileOf(c.format, strings.ReplaceAll(c.text, "@", "${rollcall:"))
		got, err := f.Resolve(items)
		wantContent(t, got, err, c.want)
		if doubts := f.Doubts(items); len(doubts) != c.doubts || strings.Contains(fmt.Sprint(doubts), "a$b") {
			t.Errorf("%q: doubts %v", c.text, doubts)
		}
	}
	_, err := fileOf(MySQLINI, "!include ${rollcall:x}\n").References()
	wantProblem(t, err, "only in a value")
}

func TestINIDialectsGoByName(t *testing.T) {
	for name, want := range map[string]Format{
		"etc/My.cnf": MySQLINI, "my.ini": MySQLINI, "50-server.cnf": MySQLINI, "mysql/conf.d/x.cnf": MySQLINI,
		"openssl.cnf": Text,
		"php.ini":     PHPINI, "php.ini-production": PHPINI, "php/8.2/conf.d/gd.ini": PHPINI, "phpunit/x.ini": INI,
		"app.ini":     INI,
		"alembic.ini": PythonINI, "pip.conf": RawINI,
	} {
		if got, _ := ByName(name); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
	if got := fileOf(INI, "a=it's\n").AsNamed("php.ini").Format; got != INI {
		t.Errorf("a file that PHP cannot read became %s", got)
	}
	for text, want := range map[string]Format{"[m]\nskip\na=\"b#c\"\n!include /x\n": INI, "[m]\na=b\\\\c\n": MySQLINI} {
		if got := fileOf(MySQLINI, text).PlainestFormat(); got != want {
			t.Errorf("%q is delivered as %s, want %s", text, got, want)
		}
	}
}
