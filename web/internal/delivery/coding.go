package delivery

import (
	"bytes"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2/negotiation"
	"github.com/klauspost/compress/gzip"

	"github.com/rollcall-config/rollcall/internal/pack"
)

// The library would choose the first of these even where a request rules it out.
var codings = []string{"identity", "zstd", "gzip"}

var compressors = map[string]func([]byte) []byte{"zstd": pack.Zstd, "gzip": gzipped}

type codingKey struct{ name, coding string }

// coded returns a body, which holds no secret, as the request would have it compressed, and sets the headers for that.
// It keeps what it makes under the body's name.
func (p *Packer) coded(q *request, kept *sync.Map, name string, body []byte) []byte {
	if len(body) < pack.MinSize {
		return body
	}
	q.Header("Vary", "Accept-Encoding")
	coding := negotiation.SelectQValue(strings.ToLower(q.GetHeader("Accept-Encoding")), codings)
	compress := compressors[coding]
	if compress == nil {
		return body
	}
	compressed := once(kept, codingKey{name, coding}, func() *job[[]byte] {
		return start(func() (compressed []byte) {
			p.packing.take(func() { compressed = compress(body) })
			return compressed
		})
	}).within(p.patience, body)
	if !pack.Pays(len(compressed), len(body)) {
		return body
	}
	q.Header("Content-Encoding", coding)
	return compressed
}

func gzipped(body []byte) []byte {
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, _ = writer.Write(body) // a buffer takes anything
	_ = writer.Close()
	return compressed.Bytes()
}
