package format

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	goccy "github.com/goccy/go-yaml"
	"github.com/google/go-cmp/cmp"
	"github.com/pelletier/go-toml/v2"
)

// savedAs returns a text as editors and systems save it.
func savedAs(t testing.TB, f Format, text string) map[string]File {
	encode := func(charset, bom string) File {
		file, err := File{Format: f, Charset: charset, Content: []byte(bom)}.WithText(text)
		if err != nil {
			t.Fatal(err)
		}
		return file
	}
	return map[string]File{
		"plain":            fileOf(f, text),
		"CRLF":             fileOf(f, strings.ReplaceAll(text, "\n", "\r\n")),
		"no final newline": fileOf(f, strings.TrimSuffix(text, "\n")),
		"BOM":              encode("", "\xef\xbb\xbf"),
		"UTF-16":           encode("", "\xff\xfe"),
		"GBK":              encode("gbk", ""),
	}
}

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

// randomValue leaves out what .env and plain INI refuse because their readers differ, which has tests of its own.
func randomValue(r *rand.Rand, f File) string {
	for {
		value := anyValue(r, f)
		if f.Format != Env && f.Format != INI {
			return value
		}
		if _, err := fileOf(f.Format, "k=1\nq='1'\n").Edit(set("k", value)); err == nil {
			return value
		}
	}
}

func anyValue(r *rand.Rand, f File) string {
	if r.IntN(3) == 0 {
		return pick(r, []string{"", "1", "-2.5", "true", "null", "NO", "0072", "1.10", "1e3", "~", "[]", "2024-01-02", "22:22", "word", "9007199254740993"})
	}
	parts := []string{"a", "b c", " ", "#", " #", ": ", "=", ",", "-", "- ", "\\", "\\u0041", "$X", "${Y}", "{", "]", "&", "*", "!", "|", "%", "é", "北", "'", "\t", "`", ";"}
	if f.Format != INI {
		parts = append(parts, `"`, "\n", "\n", "\r", `"""`, "'''", "\x01")
	}
	if f.Charset == "" || f.Format != INI && f.Format != Env {
		parts = append(parts, "😀", "\u2028")
	}
	var value strings.Builder
	for range 1 + r.IntN(4) {
		value.WriteString(pick(r, parts))
	}
	return value.String()
}

// randomEdit makes an ordinary edit, applies it to want, and returns it with the name that it deletes, if any.
func randomEdit(r *rand.Rand, f File, doc *Document, want map[string]string, serial int) (Edit, string) {
	fresh := "k" + strconv.Itoa(serial)
	name, value := fresh, randomValue(r, f)
	var key Key
	if len(doc.Keys) > 0 {
		key = pick(r, doc.Keys)
	}
	parent := key.Name[:max(0, strings.LastIndexAny(key.Name, ".["))]
	inList := !f.Format.Flat() && strings.HasSuffix(key.Name, "]")
	switch choice := r.IntN(10); {
	case len(doc.Keys) == 0 || choice == 0:
	case choice < 4:
		name = key.Name
	case choice < 7:
		delete(want, key.Name)
		return del(key.Name), key.Name
	case key.Type == EmptyMap:
		name = key.Name + "." + fresh
		delete(want, key.Name)
	case key.Type == EmptyList:
		name = key.Name + "[0]"
		delete(want, key.Name)
	case inList:
		for i := 0; name == fresh; i++ {
			item := fmt.Sprintf("%s[%d]", parent, i)
			if !slices.ContainsFunc(doc.Keys, func(k Key) bool { return strings.HasPrefix(k.Name, item) }) {
				name = item
			}
		}
	case parent != "":
		name = parent + "." + fresh
	}
	// TOML's arrays of tables hold only tables.
	if f.Format == TOML && slices.Contains([]string{"jobs", "steps"}, tomlArrayName(name)) {
		delete(want, name)
		name += "." + fresh
	}
	if name != key.Name {
		name += pick(r, []string{"", "", ".sub", ".sub.deep", ".list[0]", ".list[0].x"})
	}
	want[name] = value
	return set(name, value), ""
}

// tomlArrayName returns b for a.b[1], and "" for a name that is no list item.
func tomlArrayName(name string) string {
	if !strings.HasSuffix(name, "]") {
		return ""
	}
	return name[strings.LastIndex(name, ".")+1 : strings.LastIndex(name, "[")]
}

// afterDeletion brings want up to date with what deleting a key does to its surroundings:
// later list items move up, and a collection that is left empty shows as a key.
func afterDeletion(f Format, want map[string]string, deleted string, got map[string]string) {
	for name := deleted; !f.Flat() && name != ""; {
		parent := name[:max(0, strings.LastIndexAny(name, ".["))]
		if strings.HasSuffix(name, "]") {
			index, _ := strconv.Atoi(name[len(parent)+1 : len(name)-1])
			before := maps.Clone(want)
			maps.DeleteFunc(want, func(k, _ string) bool { return strings.HasPrefix(k, parent+"[") })
			for k, v := range before {
				if rest, ok := strings.CutPrefix(k, parent+"["); ok {
					digits, rest, _ := strings.Cut(rest, "]")
					i, _ := strconv.Atoi(digits)
					if i > index {
						i--
					}
					want[fmt.Sprintf("%s[%d]%s", parent, i, rest)] = v
				}
			}
		}
		for k := range want {
			if strings.HasPrefix(k, parent+".") || strings.HasPrefix(k, parent+"[") {
				return
			}
		}
		if empty := got[parent]; empty == "{}" || empty == "[]" {
			want[parent] = empty
			return
		}
		name = parent
	}
}

// independentStrings decodes a file with another parser, and returns its strings and the names of its other values.
func independentStrings(t *testing.T, f File) map[string]string {
	text, _ := f.Text()
	var root any
	var err error
	switch f.Format {
	case JSON:
		err = json.Unmarshal([]byte(text), &root)
	case JSONC:
		err = json.Unmarshal([]byte(asStrictJSON(text)), &root)
	case TOML:
		err = toml.Unmarshal([]byte(strings.ReplaceAll(text, "\r\n", "\n")), &root)
	case YAML:
		err = goccy.Unmarshal([]byte(strings.ReplaceAll(text, "\r\n", "\n")), &root)
	}
	if err != nil {
		t.Fatalf("another parser refuses the file: %v\n%s", err, text)
	}
	all := map[string]string{}
	var walk func(name string, value any)
	walk = func(name string, value any) {
		before := len(all)
		switch v := value.(type) {
		case map[string]any:
			for key, child := range v {
				walk(name+"."+key, child)
			}
		case []any:
			for i, child := range v {
				walk(fmt.Sprintf("%s[%d]", name, i), child)
			}
		case string:
			all[name[1:]] = v
		}
		if len(all) == before && name != "" {
			all[name[1:]] = notAString
		}
	}
	walk("", root)
	return all
}

const notAString = "(not a string)"

func crossCheck(t *testing.T, f File, doc *Document) {
	t.Helper()
	if f.Format.Flat() {
		return
	}
	ours := map[string]string{}
	for _, key := range doc.Keys {
		if ours[key.Name] = key.Value; key.Type != String {
			ours[key.Name] = notAString
		}
	}
	if diff := cmp.Diff(independentStrings(t, f), ours); diff != "" {
		text, _ := f.Text()
		t.Fatalf("another parser reads the file differently (-theirs +ours):\n%s\n%s", diff, text)
	}
}

// seeds is how many random cases a test tries: all, or with -short a quarter.
func seeds(all uint64) uint64 {
	if testing.Short() {
		return all / 4
	}
	return all
}

func TestAnyOrdinaryEditReadsBackAndChangesNothingElse(t *testing.T) {
	t.Parallel()
	for _, format := range structuredFormats {
		for variant, start := range savedAs(t, format, sample(t, format)) {
			t.Run(string(format)+"/"+variant, func(t *testing.T) {
				for seed := range seeds(12) {
					r, f := rand.New(rand.NewPCG(seed, uint64(len(variant)))), start
					for serial := range 30 {
						f = checkRandomEdit(t, r, f, serial)
					}
				}
			})
		}
	}
}

func checkRandomEdit(t *testing.T, r *rand.Rand, f File, serial int) File {
	doc := mustParse(t, f)
	before, _ := f.Text()
	want := values(doc)
	edit, deleted := randomEdit(r, f, doc, want, serial)
	edited, err := f.Edit(edit)
	if err != nil {
		t.Fatalf("%#v: %v\n%s", edit, err, before)
	}
	after, _ := edited.Text()
	got := mustParse(t, edited)
	afterDeletion(f.Format, want, deleted, values(got))
	if diff := cmp.Diff(want, values(got)); diff != "" {
		t.Fatalf("%#v (-want +got):\n%s\n%s\n=====\n%s", edit, diff, before, after)
	}
	crossCheck(t, edited, got)
	if !strings.Contains(after, "note 1") != (f.Format == JSON) || !strings.Contains(after, "note 2") != (f.Format == JSON) {
		t.Fatalf("%#v lost a comment:\n%s", edit, after)
	}
	if strings.Contains(before, "\r\n") && strings.Count(after, "\n") != strings.Count(after, "\r\n") {
		t.Fatalf("%#v mixed line ends: %q", edit, after)
	}
	if !edit.Delete {
		if again, err := edited.Edit(edit); err != nil || !bytes.Equal(again.Content, edited.Content) {
			t.Fatalf("repeating %#v changed the file: %v", edit, err)
		}
	}
	return edited
}

func mutated(t *testing.T, r *rand.Rand, f File, firstSerial int) File {
	for i := range r.IntN(25) {
		edit, _ := randomEdit(r, f, mustParse(t, f), map[string]string{}, firstSerial+i)
		var err error
		if f, err = f.Edit(edit); err != nil {
			t.Fatal(err)
		}
	}
	return f
}

func TestTransferringEveryDifferenceLeavesNone(t *testing.T) {
	t.Parallel()
	for _, format := range structuredFormats {
		t.Run(string(format), func(t *testing.T) {
			for seed := range seeds(80) {
				r := rand.New(rand.NewPCG(seed, 1))
				from, to := mutated(t, r, fileOf(format, sample(t, format)), 0), mutated(t, r, fileOf(format, sample(t, format)), 0)
				var keys []string
				for _, change := range DiffKeys(mustParse(t, to), mustParse(t, from)) {
					keys = append(keys, change.Key)
				}
				result, err := Transfer(from, to, keys)
				if err != nil {
					t.Fatalf("seed %d: %v\n%s\n=====\n%s", seed, err, from.Content, to.Content)
				}
				if left := DiffKeys(mustParse(t, result), mustParse(t, from)); len(left) > 0 {
					t.Fatalf("seed %d: %s still differs\n%s\n=====\n%s\n=====\n%s", seed, left[0].Key, from.Content, to.Content, result.Content)
				}
				crossCheck(t, result, mustParse(t, result))
			}
		})
	}
}

func TestOverlayHasEveryKeyOfTheChild(t *testing.T) {
	t.Parallel()
	for _, format := range structuredFormats {
		t.Run(string(format), func(t *testing.T) {
			for seed := range seeds(80) {
				r := rand.New(rand.NewPCG(seed, 2))
				parent, child := mutated(t, r, fileOf(format, sample(t, format)), 0), mutated(t, r, fileOf(format, sample(t, format)), 0)
				result, err := Overlay(parent, child)
				if err != nil {
					t.Fatalf("seed %d: %v\n%s\n=====\n%s", seed, err, parent.Content, child.Content)
				}
				got := mustParse(t, result)
				for _, want := range mustParse(t, child).Keys {
					if key, _ := got.Lookup(want.Name); want.Type != EmptyMap && (key.Value != want.Value || key.Type != want.Type) {
						t.Fatalf("seed %d: got %+v, want %+v\n%s", seed, key, want, result.Content)
					}
				}
				crossCheck(t, result, got)
			}
		})
	}
}

func TestAnyItemReadsBackThroughAReference(t *testing.T) {
	const ref = "${rollcall:item}"
	templates := map[Format][]string{
		Properties: {"k=@\n", "k <@>\n", "k @@\n", "k=\\\n  @\n"},
		YAML:       {"k: @\n", "k: x<@>\n", "k: '<@>'\n", "k: \"@\" # c\n", "{k: @}\n", "k: |-\n  <@>\n", "k: >-\n  @\n"},
		JSON:       {`{"k": @}`, `{"k": "<@>"}`},
		JSONC:      {`{"k": @/* c */,}`, "{\"k\": \"<@>\" // c\n}"},
		TOML:       {"k = @\n", "k = '<@>'\n", "k = \"@\"\n", "k = '''\n@'''\n", "k = \"\"\"@\"\"\"\n"},
		Env:        {"k=@\n", "k=@ # c\n", "k='<@>'\n", "k=\"@\"\n"},
		INI:        {"k = @\n", "k = \"<@>\" ; c\n"},
	}
	for format, texts := range templates {
		for _, text := range texts {
			f, r := fileOf(format, strings.ReplaceAll(text, "@", ref)), rand.New(rand.NewPCG(3, 4))
			written := values(mustParse(t, f))["k"]
			for range 150 {
				value := anyValue(r, f)
				resolved, err := f.Resolve(lookupIn(map[string]string{"item": value}))
				if err != nil {
					t.Fatalf("%s %q with %q: %v", format, text, value, err)
				}
				doc := mustParse(t, resolved)
				if diff := cmp.Diff(map[string]string{"k": strings.ReplaceAll(written, ref, value)}, values(doc)); diff != "" {
					t.Fatalf("%s %q with %q:\n%s", format, text, value, diff)
				}
				crossCheck(t, resolved, doc)
			}
		}
	}
}
