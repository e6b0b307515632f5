package bench

import (
	"bytes"
	"compress/gzip"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rollcall-config/rollcall/internal/testenv"
)

// BenchmarkWire counts the bytes between one instance and its server, in both directions and with reports,
// for a cold start on the edited text and for a change of one line.
func BenchmarkWire(b *testing.B) {
	for _, mode := range []string{"stream", "zookeeper"} {
		b.Run(mode, func(b *testing.B) {
			site := install(b)
			relay := testenv.NewRelay(b, strings.TrimPrefix(site.server.URL, "http://"))
			var passed atomic.Int64
			relay.SetTap(func(data []byte, _ bool) bool {
				passed.Add(int64(len(data)))
				return true
			})
			ours := site.system(mode, site.server)
			ours.address = "http://" + relay.Addr
			ours.prime(editedText)
			ours.connect(1)
			cold := float64(passed.Swap(0))
			var line samples
			for range 5 {
				ours.deliver()
				line = append(line, float64(passed.Swap(0)))
			}
			site.checkMode(mode, 1)

			percent := func(bytes float64) float64 { return 100 * bytes / float64(editedText.size) }
			const unit = "% of the file"
			more := map[string]float64{"bytes": line.median()}
			result{Measure: "wire_" + mode + "_line", Unit: unit, Ours: percent(line.median()), AtMost: 2, More: more}.print(b)
			more = map[string]float64{"bytes": cold, "gzipPercent": percent(gzipSize(editedText.content(0)))}
			result{Measure: "wire_" + mode + "_cold", Unit: unit, Ours: percent(cold), AtMost: 35, More: more}.print(b)
		})
	}
}

func gzipSize(content []byte) float64 {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(content) // a buffer takes everything
	_ = writer.Close()
	return float64(packed.Len())
}
