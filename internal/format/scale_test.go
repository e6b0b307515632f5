package format

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"
)

// wideFile has all its keys in one map, which is the worst case for duplicate checks.
func wideFile(f Format, keys int) File {
	switch f {
	case YAML:
		return fileOf(f, repeated(keys, "key%[2]d: value %[1]d # note\n"))
	case JSON, JSONC:
		return fileOf(f, "{\n"+strings.TrimSuffix(repeated(keys, "  \"key%[2]d\": \"value %[1]d\",\n"), ",\n")+"\n}\n")
	}
	return fileOf(f, repeated(keys, "key%[2]d=\"value %[1]d\"\n"))
}

// job parses a file, sets, deletes and adds one key in a hundred each, and diffs the result by key and by line.
func job(b *testing.B, f Format, keys int) func() {
	file := wideFile(f, keys)
	var edits []Edit
	for i := 0; i < keys; i += 100 {
		edits = append(edits, set(fmt.Sprint("key", i), "changed"), del(fmt.Sprint("key", i+50)), set(fmt.Sprint("new", i), "added"))
	}
	return func() {
		old := mustParse(b, file)
		edited, err := file.Edit(edits...)
		if err != nil {
			b.Fatal(err)
		}
		if len(DiffKeys(old, mustParse(b, edited))) != len(edits) || UnifiedDiff("a", "b", string(file.Content), string(edited.Content)) == "" {
			b.Fatal("the diff does not match the edits")
		}
	}
}

// BenchmarkScale reports what 100,000 keys cost as a multiple of 10,000. Each
// round times ten small jobs and then one large one, and the fastest round of each counts.
func BenchmarkScale(b *testing.B) {
	timed := func(runs int, work func()) time.Duration {
		runtime.GC()
		start := time.Now()
		for range runs {
			work()
		}
		return time.Since(start) / time.Duration(runs)
	}
	for _, f := range structuredFormats {
		b.Run(string(f), func(b *testing.B) {
			smallJob, largeJob := job(b, f, 10_000), job(b, f, 100_000)
			small, large := time.Hour, time.Hour
			for b.Loop() {
				small, large = min(small, timed(10, smallJob)), min(large, timed(1, largeJob))
			}
			ratio := float64(large) / float64(small)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(small.Milliseconds()), "ms/10k")
			b.ReportMetric(float64(large.Milliseconds()), "ms/100k")
			b.ReportMetric(ratio, "ratio")
			if ratio > 15 {
				b.Errorf("100,000 keys cost %.1f times what 10,000 cost, and may cost 15", ratio)
			}
		})
	}
}
