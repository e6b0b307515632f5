package format

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

func repeated(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i+1, i)
	}
	return text.String()
}

type oversized struct {
	file  File
	cause string
}

func oversizedFiles() map[string]oversized {
	const deep = 100_000
	var indented strings.Builder
	for i := range 1000 {
		indented.WriteString(strings.Repeat(" ", i) + "a:\n")
	}
	long := strings.Repeat("k", 1<<20)
	return map[string]oversized{
		"alias bomb":           {fileOf(YAML, "a0: &a0 [x]\n"+repeated(40, "a%[1]d: &a%[1]d [*a%[2]d, *a%[2]d, *a%[2]d]\n")), "aliases expand"},
		"merge bomb":           {fileOf(YAML, "a0: &a0 {x: 1}\n"+repeated(40, "a%[1]d: &a%[1]d {<<: [*a%[2]d, *a%[2]d, *a%[2]d]}\n")), "aliases expand"},
		"merge chain":          {fileOf(YAML, "a0: &a0 {x: 1}\n"+repeated(5000, "a%[1]d: &a%[1]d {<<: *a%[2]d, k%[1]d: 1}\n")), "limit"},
		"inline merges":        {fileOf(YAML, strings.Repeat("{<<: ", 190)+"{"+repeated(10_000, "k%d: %d, ")+strings.Repeat("}", 191)), "aliases expand"},
		"aliased long text":    {fileOf(YAML, "a: &a "+long+"\nb: ["+strings.Repeat("*a, ", 1000)+"]"), "aliases expand"},
		"depth by aliases":     {fileOf(YAML, "a0: &a0 x\n"+repeated(300, "a%[1]d: &a%[1]d [*a%[2]d]\n")), "200 levels"},
		"YAML brackets":        {fileOf(YAML, strings.Repeat("[", deep)), "200 levels"},
		"YAML dashes":          {fileOf(YAML, strings.Repeat("- ", deep)), "200 levels"},
		"YAML indentation":     {fileOf(YAML, indented.String()), "200 levels"},
		"YAML values":          {fileOf(YAML, "["+strings.Repeat("1,", 5<<20)), "1,000,000 values"},
		"JSON brackets":        {fileOf(JSON, strings.Repeat(`{"a":[`, deep)), "200 levels"},
		"TOML brackets":        {fileOf(TOML, "a="+strings.Repeat("[", deep)), "200 levels"},
		"TOML dotted key":      {fileOf(TOML, strings.Repeat("a.", deep)+"a=1"), "200 levels"},
		"TOML header":          {fileOf(TOML, "["+strings.Repeat("a.", deep)+"a]"), "200 levels"},
		"TOML values":          {fileOf(TOML, "a=["+strings.Repeat("1,", 5<<20)), "1,000,000 values"},
		"XML elements":         {fileOf(XML, strings.Repeat("<a>", deep)), "200 levels"},
		"JSON long names":      {fileOf(JSON, `{"`+long+`":[`+strings.Repeat("1,", 10_000)+"1]}"), "64 MiB"},
		"TOML long names":      {fileOf(TOML, "["+long+"]\n"+repeated(10_000, "k%d=%d\n")), "64 MiB"},
		"INI long names":       {fileOf(INI, "["+long+"]\n"+repeated(10_000, "k%d=%d\n")), "64 MiB"},
		"masses of references": {fileOf(YAML, strings.Repeat("${rollcall:a}", 200_000)), "100,000 references"},
	}
}

func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestInputPastALimitIsRefusedInBoundedMemory(t *testing.T) {
	for name, c := range oversizedFiles() {
		t.Run(name, func(t *testing.T) {
			var err error
			if allocated := allocatedBy(func() { _, err = c.file.Parse() }); allocated > 160<<20 {
				t.Errorf("allocated %d MiB", allocated>>20)
			}
			wantProblem(t, err, c.cause)
		})
	}
}

func BenchmarkRefusal(b *testing.B) {
	for name, c := range oversizedFiles() {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := c.file.Parse()
				wantProblem(b, err, c.cause)
			}
		})
	}
}

func TestNestingIsAcceptedUpToTheLimit(t *testing.T) {
	brackets := func(n int) string { return strings.Repeat("[", n) + "1" + strings.Repeat("]", n) }
	for format, nest := range map[Format]func(int) string{
		JSON: brackets,
		YAML: brackets,
		TOML: func(n int) string { return strings.Repeat("a.", n-1) + "a=1" },
		XML:  func(n int) string { return strings.Repeat("<a>", n) + strings.Repeat("</a>", n) },
	} {
		mustParse(t, fileOf(format, nest(maxDepth)))
		_, err := fileOf(format, nest(maxDepth+1)).Parse()
		wantProblem(t, err, "200 levels")
	}
	_, err := fileOf(YAML, "").Edit(set(strings.Repeat("a.", 100_000)+"a", "1"))
	wantProblem(t, err, "200 levels")
}

func TestAnOversizedResultIsRefusedBeforeItIsBuilt(t *testing.T) {
	f := fileOf(Properties, "a="+strings.Repeat("${rollcall:x}", 50_000))
	items := lookupIn(map[string]string{"x": strings.Repeat("x", 64<<10)})
	var err error
	if allocated := allocatedBy(func() { _, err = f.Resolve(items) }); allocated > 32<<20 {
		t.Errorf("allocated %d MiB", allocated>>20)
	}
	wantProblem(t, err, "10 MiB")
}
