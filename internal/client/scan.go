package client

import (
	"bytes"
	"strconv"
	"unicode/utf8"

	"github.com/segmentio/asm/base64"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// scanUpdate reads an update that is written just as the server writes one, and gives up on any other JSON,
// including a string with an escape. Decoding is a third of what a release costs an instance, and
// encoding/json takes several times as long for it (see BenchmarkDecodeUpdate).
func scanUpdate(body []byte) (_ *wire.Update, ok bool) {
	s, u := scanner{rest: bytes.TrimSpace(body)}, new(wire.Update)
	u.Epoch, u.Generation = s.text(`{"epoch":"`), s.number(`,"generation":`)
	u.Rewound = s.skip(`,"rewound":true`)
	u.Release, u.Revision = s.text(`,"release":"`), s.number(`,"revision":`)
	u.Canary = s.skip(`,"canary":true`)
	u.Base = s.optionalText(`,"base":"`)
	for s.expect(`,"entries":[`); s.inList(len(u.Entries)); s.expect(`}`) {
		e := wire.Entry{Ref: s.ref(), Format: s.optionalText(`,"format":"`), Charset: s.optionalText(`,"charset":"`)}
		e.Secret, e.Digest = s.skip(`,"secret":true`), s.text(`,"digest":"`)
		e.Content = s.binary(`,"content":"`)
		u.Entries = append(u.Entries, e)
	}
	if s.skip(`,"deleted":[`) {
		for ; s.inList(len(u.Deleted)); s.expect(`}`) {
			u.Deleted = append(u.Deleted, s.ref())
		}
	}
	u.Digest = s.text(`,"digest":"`)
	return u, !s.failed && string(s.rest) == "}"
}

// scanner takes bytes from the front of rest. What it returns after it has failed means nothing.
type scanner struct {
	rest   []byte
	failed bool
}

func (s *scanner) skip(prefix string) (found bool) {
	s.rest, found = bytes.CutPrefix(s.rest, []byte(prefix))
	return found
}

func (s *scanner) expect(prefix string) { s.failed = s.failed || !s.skip(prefix) }

// inList moves on to the next element of a list, after so many.
func (s *scanner) inList(before int) bool {
	if s.skip(`]`) {
		return false
	}
	if before > 0 {
		s.expect(`,`)
	}
	return !s.failed
}

func (s *scanner) quoted(prefix string) (inside []byte) {
	s.expect(prefix)
	inside, s.rest, _ = bytes.Cut(s.rest, []byte(`"`))
	return inside
}

func (s *scanner) text(prefix string) string {
	inside := s.quoted(prefix)
	for _, b := range inside {
		s.failed = s.failed || b < ' ' || b == '\\'
	}
	s.failed = s.failed || !utf8.Valid(inside)
	return string(inside)
}

func (s *scanner) optionalText(prefix string) string {
	if !s.skip(prefix) {
		return ""
	}
	return s.text("")
}

// binary uses the processor's vector instructions: the standard decoder takes longer than the digest does.
func (s *scanner) binary(prefix string) []byte {
	encoded := s.quoted(prefix)
	if s.failed = s.failed || len(encoded)%4 != 0; s.failed {
		return nil
	}
	content := make([]byte, base64.StdEncoding.DecodedLen(len(encoded)))
	size, err := base64.StdEncoding.Decode(content, encoded)
	s.failed = err != nil
	return content[:size:size]
}

func (s *scanner) number(prefix string) int64 {
	s.expect(prefix)
	end := max(0, bytes.IndexByte(s.rest, ','))
	number, err := strconv.ParseInt(string(s.rest[:end]), 10, 64)
	s.rest, s.failed = s.rest[end:], s.failed || err != nil
	return number
}

func (s *scanner) ref() wire.Ref {
	return wire.Ref{Kind: wire.Kind(s.text(`{"kind":"`)), Name: s.text(`,"name":"`)}
}
