package delivery

import (
	"bytes"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2/negotiation"
	"github.com/klauspost/compress/gzip"

	"github.com/rollcall-config/rollcall/internal/pack"
)

// chooseCoding prefers zstd wherever that is accepted. It returns nil if nothing is.
func chooseCoding(accepted string) (coding string, compress func([]byte) []byte) {
	// The library would choose the first of a list even where a request rules it out.
	accepts := func(coding string) bool {
		return negotiation.SelectQValue(strings.ToLower(accepted), []string{"", coding}) == coding
	}
	switch {
	case accepts("zstd"):
		return "zstd", pack.Zstd
	case accepts("gzip"):
		return "gzip", gzipped
	}
	return "", nil
}

type codingKey struct{ name, coding string }

// coded returns a body, which holds no secret, as the request would have it compressed, and sets the headers for that.
// It keeps what it makes under the body's name.
func (p *Packer) coded(q *request, kept *sync.Map, name string, body []byte) []byte {
	if len(body) < pack.MinSize {
		return body
	}
	q.Header("Vary", "Accept-Encoding")
	coding, compress := chooseCoding(q.GetHeader("Accept-Encoding"))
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
