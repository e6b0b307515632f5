//go:build unix

package format

import (
	"runtime"
	"syscall"
	"testing"
	"time"
)

// cpuTime returns the CPU time of one run of work, with its garbage collection, as the mean of several.
func cpuTime(b *testing.B, runs int, work func()) time.Duration {
	used := func() time.Duration {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			b.Fatal(err)
		}
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	runtime.GC()
	start := used()
	for range runs {
		work()
	}
	return (used() - start) / time.Duration(runs)
}

// BenchmarkKeyReader reports what reading one key of 1 MiB costs as a fraction of the full parse.
// The cheapest round of each counts.
func BenchmarkKeyReader(b *testing.B) {
	for _, o := range ordinaryFiles {
		b.Run(string(o.format)+"/"+o.name, func(b *testing.B) {
			f, key := o.ofSize(1 << 20)
			reader := NewKeyReader(key)
			read, parse := time.Hour, time.Hour
			for b.Loop() {
				read = min(read, cpuTime(b, 25, func() { reader.Value(f) }))
				parse = min(parse, cpuTime(b, 2, func() { mustParse(b, f).Lookup(key) }))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(read.Seconds()*1000, "cpu-ms/read")
			b.ReportMetric(parse.Seconds()*1000, "cpu-ms/parse")
			b.ReportMetric(float64(read)/float64(parse), "ratio")
		})
	}
}
