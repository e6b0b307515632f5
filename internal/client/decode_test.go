package client

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/rollcall-config/rollcall/internal/wire"
)

func TestUpdatesDecodeAsPlainJSONWould(t *testing.T) {
	for _, entries := range []string{
		`[]`, `null`, `[{"content":""}]`, `[{"content":null},{"content":"YQ=="}]`,
		`[{"name":"a\"content\":\"Yg==","content":"YQ=="},{"content":"Yg==","name":"content"}]`,
		`[{"content": "YQ=="},{"content":"Yg=="}]`, `[{"content":"Pz8\/"}]`,
		`[{"content":"YQ==","later":{"content":"Yg=="}}]`,
	} {
		body := []byte(`{"epoch":"e","entries":` + entries + `}`)
		var want wire.Update
		if err := json.Unmarshal(body, &want); err != nil {
			t.Fatal(err)
		}
		if got, err := decodeUpdate(body); err != nil || !cmp.Equal(got, &want, cmpopts.EquateEmpty()) {
			t.Errorf("%s: got %+v, %v; want %+v", entries, got, err, want)
		}
	}
	if got, err := decodeUpdate([]byte(`{"epoch":"e","entries":[{"content":"YQ==`)); err == nil {
		t.Errorf("half an update gave %+v", got)
	}
}

func TestTheServersUpdatesAreScanned(t *testing.T) {
	ref := wire.Ref{Kind: wire.File, Name: "北京/a b.txt"}
	whole := wire.Entry{Ref: ref, Format: "text", Charset: "GBK", Secret: true, Digest: "d", Content: []byte("???>")}
	for _, want := range []wire.Update{
		{Epoch: "e", Entries: []wire.Entry{}},
		{
			Epoch: "e", Generation: 7, Rewound: true, Release: "r", Revision: 4, Canary: true, Base: "b", Digest: "d",
			Entries: []wire.Entry{whole, {Ref: ref, Content: []byte{}}}, Deleted: []wire.Ref{ref, {Kind: wire.Item, Name: "k"}},
		},
	} {
		body, _ := json.Marshal(want)
		if got, ok := scanUpdate(body); !ok || !cmp.Equal(got, &want, cmpopts.EquateEmpty()) {
			t.Errorf("%s: got %+v, %v", body, got, ok)
		}
		// Whatever is still JSON after a change must be read as JSON is, or left alone.
		for at := range body {
			if _, ok := scanUpdate(body[:at]); ok {
				t.Errorf("%s was taken for an update", body[:at])
			}
			for _, piece := range []string{`\u0041`, `\"`, `\/`, " ", "1", ".5", "\xff", `,"later":1`, `"},{"name":"`} {
				changed := slices.Concat(body[:at], []byte(piece), body[at:])
				var plain wire.Update
				if got, ok := scanUpdate(changed); ok && json.Unmarshal(changed, &plain) == nil && !cmp.Equal(got, &plain, cmpopts.EquateEmpty()) {
					t.Errorf("%s: got %+v, want %+v", changed, got, plain)
				}
			}
		}
	}
}

func TestContentOfEverySizeIsScanned(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for size := range 300 {
		want := make([]byte, size)
		_, _ = random.Read(want)
		body, _ := json.Marshal(wire.Update{Epoch: "e", Entries: []wire.Entry{{Content: want}}})
		if got, ok := scanUpdate(body); !ok || !bytes.Equal(got.Entries[0].Content, want) {
			t.Fatalf("%s: got %+v, %v", body, got, ok)
		}
		start := bytes.Index(body, []byte(`"content":"`)) + len(`"content":"`)
		for at := start; at < start+size; at++ {
			spoiled := slices.Concat(body[:at], []byte{`\*-_ `[at%5]}, body[at+1:])
			if _, ok := scanUpdate(spoiled); ok {
				t.Fatalf("%s was taken for base64", spoiled)
			}
		}
	}
}

func TestEventsAreReadHoweverTheyArrive(t *testing.T) {
	stream := ": hello\n\nevent: later\ndata: not json\n\n" +
		"event: update\ndata: {\"epoch\":\"" + strings.Repeat("a", 2*maxKeptBuffer) + "\"}\n\n" +
		":\r\n\r\nevent:update\r\ndata:{\"epoch\":\"b\"}\r\n\r\n" +
		"event: update\ndata: {\"epoch\":\"never ended\"}\n"
	for _, pieces := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader} {
		events := eventReader{from: pieces(strings.NewReader(stream)), limit: 1 << 20}
		for _, want := range []int{2 * maxKeptBuffer, 1} {
			if update, err := events.next(); err != nil || len(update.Epoch) != want {
				t.Fatalf("want an epoch of %d bytes: %v", want, err)
			}
		}
		if _, err := events.next(); !errors.Is(err, io.EOF) || cap(events.buffer) > maxKeptBuffer {
			t.Errorf("at the end: %v, with a buffer of %d bytes", err, cap(events.buffer))
		}
	}
	events := eventReader{from: strings.NewReader(stream), limit: 1000}
	if _, err := events.next(); err == nil || !strings.Contains(err.Error(), "limit of 1000 bytes") {
		t.Errorf("an oversized event: %v", err)
	}
}

func BenchmarkDecodeUpdate(b *testing.B) {
	for _, size := range []int{1 << 10, 100 << 10} {
		body, _ := json.Marshal(wire.Update{Epoch: "e", Entries: []wire.Entry{{Content: make([]byte, size)}}})
		b.Run(fmt.Sprint(size, "/plain"), func(b *testing.B) {
			for b.Loop() {
				_ = json.Unmarshal(body, new(wire.Update))
			}
		})
		b.Run(fmt.Sprint(size, "/scanned"), func(b *testing.B) {
			for b.Loop() {
				_, _ = decodeUpdate(body)
			}
		})
	}
}
