package format

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	onProfile = "spring.config.activate.on-profile"
	profiles  = "db=base\n#---\n" + onProfile + "=dev\ndb=dev\n"
)

// spell writes @ out as the key that activates a document.
func spell(f Format, text string) File { return fileOf(f, strings.ReplaceAll(text, "@", onProfile)) }

func object(kind, name, rest string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: %s\nmetadata: {name: %s}\n%s", kind, name, rest)
}

func documents(texts ...string) string { return strings.Join(texts, "---\n") }

func TestPropertiesHaveDocumentsWhereOneIsActivated(t *testing.T) {
	for text, want := range map[string]string{
		"db=base\n#---\n@=dev\ndb=dev":            "db #2.@ #2.db",
		"db=base\r\n!--- \r\n@=dev\r\ndb=dev\r\n": "db #2.@ #2.db",
		"@=dev\na=1\n#---\na=2\n#---\nb=3":        "@ a #2.a #2.b",
		"#---\n@=dev":                             "#2.@",
		"a=1\n#---\nb=2":                          "a b",
		"a=1\n# heading\n#---\n@=dev":             "a @",
		"a=1\\\n#---\n@=dev":                      "a @",
		"a=1\n #---\n@=dev":                       "a @",
	} {
		file := spell(Properties, text)
		doc := mustParse(t, file)
		var names []string
		for _, key := range doc.Keys {
			names = append(names, strings.ReplaceAll(key.Name, onProfile, "@"))
			if value, found := NewKeyReader(key.Name).Value(file); !found || value != key.Value {
				t.Errorf("%q: a key reader finds %q for %s", text, value, key.Name)
			}
		}
		if got := strings.Join(names, " "); got != want || len(doc.Warnings) > 0 {
			t.Errorf("%q has the keys %q and the warnings %v, want %q", text, got, doc.Warnings, want)
		}
	}
	want := map[string]string{onProfile: "dev", "db": "dev"}
	if diff := cmp.Diff(want, values(mustParse(t, fileOf(Properties, profiles)).AsOne())); diff != "" {
		t.Error(diff)
	}
}

func TestOverlayPairsDocumentsByWhatActivatesOrNamesThem(t *testing.T) {
	web, db := object("Service", "web", "port: 1\n"), object("Service", "db", "port: 2\n")
	for _, c := range []struct {
		name                string
		format              Format
		parent, child, want string
	}{
		{"another profile", YAML, "a: 1\n---\n@: dev\ndebug: true", "a: 2\n---\n@: prod\npool: 9",
			"a: 2\n---\n@: dev\ndebug: true\n---\n@: prod\npool: 9\n"},
		{"another order", YAML, "a: 1\n---\n@: dev\nb: 1\n---\n@: prod\nb: 2\n", "@: prod\nb: 3\n---\n@: dev\nb: 4\n",
			"a: 1\n---\n@: dev\nb: 4\n---\n@: prod\nb: 3\n"},
		{"another way to say it", YAML, "@: a, b\nx: 1\n", "spring:\n  profiles: [b, a]\nx: 2\n",
			"@: a, b\nx: 2\nspring:\n  profiles:\n    - b\n    - a\n"},
		{"the main one goes first", YAML, "@: dev\na: 1\n", "a: 2\n", "a: 2\n---\n@: dev\na: 1\n"},
		{"a new one keeps its order and text", YAML, "a: 1\n---\n@: dev\nb: 1\n", "a: 1\n--- # new\n@: qa\nb: [2] # c\n---\n@: dev\nb: 3\n",
			"a: 1\n--- # new\n@: qa\nb: [2] # c\n---\n@: dev\nb: 3\n"},
		{"block scalars at the ends", YAML, "a: |\n  x", "@: dev\nb: |\n  y", "a: |-\n  x\n---\n@: dev\nb: |-\n  y\n"},
		{"line ends", YAML, "a: 1\r\n---\r\n", "@: dev\nb: 1\n", "a: 1\r\n---\r\n@: dev\r\nb: 1\r\n---\r\n"},
		{"objects", YAML, documents(web, db), object("Service", "db", "port: 3\n"), documents(web, object("Service", "db", "port: 3\n"))},
		{"another object", YAML, web, db, documents(web, db)},
		{"by name alone", YAML, documents(web, db), "metadata: {name: db}\nport: 3\n", documents(web, object("Service", "db", "port: 3\n"))},
		{"the only object", YAML, web, "metadata: {name: db}\nport: 2\n", db},
		{"a setting called kind", YAML, "kind: a\nname: x\n", "kind: b\nname: z\n", "kind: b\nname: z\n"},
		{"plain names", YAML, "name: a\nv: 1\n---\nname: b\nv: 2\n", "name: c\nv: 3\n---\nname: b\nv: 4\n",
			"name: a\nv: 1\n---\nname: c\nv: 3\n---\nname: b\nv: 4\n"},
		{"by their keys", YAML, "a: 1\n---\nb: 2\n", "b: 3\n", "a: 1\n---\nb: 3\n"},
		{"main ones, then the rest", YAML, "a: 1\n---\na: 2\n", "b: 1\n---\na: 3\n---\nc: [4]\n", "a: 1\nb: 1\n---\na: 3\n---\nc: [4]\n"},

		{"first document", Properties, profiles, "db=mine\ny=1\n", "db=mine\ny=1\n#---\n@=dev\ndb=dev\n"},
		{"a profile's document", Properties, profiles, "@=dev\ndb=mine\n", "db=base\n#---\n@=dev\ndb=mine\n"},
		{"a new profile beside comments", Properties, "a=1\n# end", "# prod\n@=prod\na=2\n", "a=1\n# end\n# prod\n\n#---\n@=prod\na=2\n"},
		{"the main one goes first", Properties, "# top\n@=dev\na=1\n", "a=2\n", "# top\na=2\n#---\n@=dev\na=1\n"},
		{"comment on a first key", Properties, profiles, "# why\n@=dev\ndb=x\n", "db=base\n# why\n\n#---\n@=dev\ndb=x\n"},
	} {
		t.Run(string(c.format)+" "+c.name, func(t *testing.T) {
			got, err := Overlay(spell(c.format, c.parent), spell(c.format, c.child))
			wantContent(t, got, err, string(spell(c.format, c.want).Content))
		})
	}
	for _, child := range []string{"port: 3\n", "kind: Service\nport: 3\n", "other: 3\n"} {
		_, err := Overlay(fileOf(YAML, documents(web, db)), fileOf(YAML, child))
		problem := wantProblem(t, err, `means document 1 ("Service web") or document 2 ("Service db") of the inherited file`)
		if strings.Contains(problem.Safe, "web") {
			t.Errorf("the safe message quotes the file: %s", problem.Safe)
		}
	}
}

func TestTransferKeepsKeysInTheirDocuments(t *testing.T) {
	const dev, prod = "a: 1\n---\n@: dev\ndebug: true\n", "a: 2\n---\n@: prod\npool: 9\nz: 1\n"
	for _, c := range []struct{ name, from, to, keys, want string }{
		{"a new one with what activates it", prod, dev, "#2.pool", dev + "---\n@: prod\npool: 9\n"},
		{"at another position", "@: dev\ndebug: false\n", dev, "debug", "a: 1\n---\n@: dev\ndebug: false\n"},
		{"a key that only the target has", prod, dev, "#3.debug", "a: 1\n---\n@: dev\n"},
		{"a whole document goes", prod, dev, "#3.debug #3.@", "a: 1\n"},
		{"objects of two envs", object("Service", "a", "p: 1\n"), object("Service", "b", "p: 2\n"), "p", object("Service", "b", "p: 1\n")},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, err := Transfer(spell(YAML, c.from), spell(YAML, c.to), strings.Fields(strings.ReplaceAll(c.keys, "@", onProfile)))
			wantContent(t, got, err, string(spell(YAML, c.want).Content))
		})
	}
	_, err := Transfer(spell(YAML, prod), spell(YAML, dev), []string{"#3." + onProfile})
	wantProblem(t, err, "activates or names its document")
	_, err = Transfer(fileOf(YAML, "a: 1\n---\nb: 1\n---\nb: 2\n"), fileOf(YAML, "a: 1\n---\nb: 3\n---\nb: 4\n"), []string{"#3.b"})
	wantProblem(t, err, "not clear whether")
}

// model is a file's values, by the label of their document and then by key.
type model map[string]map[string]string

// documentStyle writes the key that labels a document.
type documentStyle struct {
	format            Format
	separator, equals string
	labelKey, heading string
}

var documentStyles = map[string]documentStyle{
	"YAML profiles":       {YAML, "---\n", ": ", onProfile, ""},
	"YAML objects":        {YAML, "---\n", ": ", "metadata.name", "kind: Service\n"},
	"properties profiles": {Properties, "#---\n", "=", onProfile, ""},
}

// random makes a file whose values say which document they were written in.
func (s documentStyle) random(r *rand.Rand, side string) (File, model) {
	labels := []string{"dev", "prod", "qa", "test"}
	if s.heading == "" {
		labels = append(labels, "")
	}
	r.Shuffle(len(labels), func(i, j int) { labels[i], labels[j] = labels[j], labels[i] })
	m := model{}
	var texts []string
	for _, label := range labels[:1+r.IntN(len(labels))] {
		text := s.heading
		if label != "" {
			text += s.labelKey + s.equals + label + "\n"
		}
		m[label] = map[string]string{}
		for n, i := range r.Perm(4)[:1+r.IntN(3)] {
			if (n > 0 || label != "") && r.IntN(4) == 0 {
				text += "# a comment\n"
			}
			key := fmt.Sprintf("k%d", i)
			m[label][key] = side + "-" + label
			text += key + s.equals + m[label][key] + "\n"
		}
		texts = append(texts, text)
	}
	text := strings.Join(texts, s.separator)
	if r.IntN(3) == 0 {
		text = strings.TrimSuffix(text, "\n")
	}
	if r.IntN(3) == 0 {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return fileOf(s.format, text), m
}

// read takes a file apart line by line, without the package's parsers.
func (s documentStyle) read(t *testing.T, f File) model {
	m := model{}
	text := strings.ReplaceAll(string(f.Content), "\r\n", "\n") + "\n"
	for document := range strings.SplitSeq("\n"+text, "\n"+s.separator) {
		keys := map[string]string{}
		for line := range strings.SplitSeq(document, "\n") {
			if key, value, found := strings.Cut(line, s.equals); found {
				keys[key] = value
			}
		}
		label := keys[s.labelKey]
		delete(keys, s.labelKey)
		delete(keys, "kind")
		if m[label] != nil && len(keys) > 0 {
			t.Fatalf("two documents are labelled %q:\n%s", label, text)
		}
		if len(keys) > 0 {
			m[label] = keys
		}
	}
	return m
}

func (m model) with(label, key, value string) {
	if m[label] == nil {
		m[label] = map[string]string{}
	}
	m[label][key] = value
}

func (m model) over(below model) model {
	result := model{}
	for _, layer := range []model{below, m} {
		for label, keys := range layer {
			for key, value := range keys {
				result.with(label, key, value)
			}
		}
	}
	return result
}

// someKey picks a key that is no label, and returns it with its name in the document and that document's label.
func someKey(r *rand.Rand, doc *Document) (name, local, label string) {
	key := pick(r, slices.DeleteFunc(slices.Clone(doc.Keys), func(k Key) bool { return !strings.Contains(k.Value, "-") }))
	_, label, _ = strings.Cut(key.Value, "-")
	return key.Name, key.Name[len(key.Name)-len("k0"):], label
}

func TestNoKeyEverMovesBetweenDocuments(t *testing.T) {
	t.Parallel()
	for _, name := range slices.Sorted(maps.Keys(documentStyles)) {
		s := documentStyles[name]
		t.Run(name, func(t *testing.T) {
			for seed := range seeds(120) {
				r := rand.New(rand.NewPCG(seed, 5))
				a, inA := s.random(r, "a")
				b, inB := s.random(r, "b")
				check := func(job string, want model, got File, err error) {
					t.Helper()
					if err != nil {
						t.Fatalf("seed %d, %s: %v\n%s\n=====\n%s", seed, job, err, a.Content, b.Content)
					}
					if diff := cmp.Diff(want, s.read(t, got)); diff != "" {
						t.Fatalf("seed %d, %s:\n%s\n%s\n=====\n%s\n=====\n%s", seed, job, diff, a.Content, b.Content, got.Content)
					}
				}
				delivered, err := Overlay(a, b)
				check("overlay", inB.over(inA), delivered, err)

				name, key, label := someKey(r, mustParse(t, a))
				edited, err := a.Edit(set(name, "new"), set(name+"x", "added"))
				check("edit", model{label: {key: "new", key + "x": "added"}}.over(inA), edited, err)

				name, key, label = someKey(r, mustParse(t, delivered))
				own, err := b.EditOver(a, set(name, "new"))
				check("edit in a child", model{label: {key: "new"}}.over(inB), own, err)

				if s.heading != "" && len(inA) == 1 && len(inB) == 1 {
					continue // between envs, the only objects of two files are one, whatever their names
				}
				name, key, label = someKey(r, mustParse(t, b))
				promoted, err := Transfer(b, a, []string{name})
				check("transfer of one key", model{label: {key: inB[label][key]}}.over(inA), promoted, err)

				var differing []string
				for _, change := range DiffKeys(mustParse(t, a), mustParse(t, b)) {
					differing = append(differing, change.Key)
				}
				promoted, err = Transfer(b, a, differing)
				check("transfer of every difference", inB, promoted, err)
			}
		})
	}
}

func TestAKeyIsReadFromItsDocumentInEveryVersion(t *testing.T) {
	reader := NewKeyReaderOf("#3.x", spell(YAML, "x: 0\n---\n@: dev\nx: 1\n---\n@: prod\nx: 2\n"))
	for text, want := range map[string]string{
		"x: 0\n---\n@: prod\nx: 3\n---\n@: dev\nx: 4\n": "3",
		"@: prod\nx: 5\n": "5",
		"x: 0\n---\n@: dev\nx: 1\n---\n@: qa\nx: 6\n": "",
	} {
		if got, _ := reader.Value(spell(YAML, text)); got != want {
			t.Errorf("got %q from %q, want %q", got, text, want)
		}
	}
}
