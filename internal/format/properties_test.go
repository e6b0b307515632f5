package format

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rollcall-config/rollcall/internal/testenv"
)

func TestPropertiesCases(t *testing.T) {
	content, err := os.ReadFile("testdata/properties.json")
	if err != nil {
		t.Fatal(err)
	}
	var file struct {
		Cases []struct {
			Name, Text string
			Values     map[string]string
		}
	}
	if err := json.Unmarshal(content, &file); err != nil || len(file.Cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, c := range file.Cases {
		var got map[string]string
		if doc, err := fileOf(Properties, c.Text).Parse(); err == nil {
			got = values(doc)
		}
		if diff := cmp.Diff(c.Values, got); diff != "" {
			t.Errorf("%s: %s", c.Name, diff)
		}
	}
}

// dump prints a file's keys as testdata/Dump.java does.
func dump(f File) string {
	doc, err := f.Parse()
	if err != nil {
		return "refused"
	}
	var pairs []string
	for _, key := range doc.Keys {
		pairs = append(pairs, fmt.Sprintf("%x=%x", key.Name, key.Value))
	}
	slices.Sort(pairs)
	return strings.Join(pairs, " ")
}

func TestPropertiesReadAsTheJDKReadsThem(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "javac") // java needs the JDK's compiler to run a source file
	parts := []string{"a", "b", "u", "n", "1", "=", ":", " ", " ", "\t", "\f", "\\", "\\", "\n", "\n", "\r", "\r\n", "\\\n", "\\\r\n",
		"#", "!", "é", "😀", `\u0041`, `\u00`, `\ud83d\ude00`, "\u00a0", "\u2028", "\v"}
	r := rand.New(rand.NewPCG(7, 7))
	var files []File
	for range 20_000 {
		var text strings.Builder
		for range r.IntN(16) {
			text.WriteString(pick(r, parts))
		}
		f := fileOf(Properties, text.String())
		if doc, err := f.Parse(); err == nil && slices.ContainsFunc(doc.Warnings, func(p Problem) bool { return p.Safe == halfPair }) {
			continue // Java's strings can hold half a surrogate pair, and UTF-8 cannot
		}
		files = append(files, f)
		// What we write must read the same too.
		if edited, err := f.Edit(set(pick(r, []string{"a", "b", randomValue(r, f)}), randomValue(r, f))); err == nil {
			files = append(files, edited)
		} else if dump(f) != "refused" {
			t.Fatalf("%q: %v", f.Content, err)
		}
	}
	var input bytes.Buffer
	for _, f := range files {
		input.WriteString(hex.EncodeToString(f.Content) + "\n")
	}
	java := exec.CommandContext(t.Context(), testenv.Program(t, "java"), "testdata/Dump.java")
	java.Stdin, java.Stderr = &input, os.Stderr
	output, err := java.Output()
	lines := strings.Split(strings.TrimSuffix(string(output), "\n"), "\n")
	if err != nil || len(lines) != len(files) {
		t.Fatalf("java gave %d lines for %d files: %v", len(lines), len(files), err)
	}
	for i, f := range files {
		if got := dump(f); got != lines[i] {
			t.Fatalf("%q: we read %q, and the JDK %q", f.Content, got, lines[i])
		}
	}
}
