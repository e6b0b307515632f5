// Package pack makes an entry's content smaller for its way to an instance, and restores it there.
package pack

import (
	"math/bits"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/rollcall-config/rollcall/internal/wire"
)

const (
	// MinSize is that of the smallest content which is packed. Less takes a few packets anyway.
	MinSize = 4 << 10
	// minCompressed is the least of a patch's new bytes that are worth an encoder.
	minCompressed = 512
	// smallDictionary is the largest in which the default level finds all that has moved.
	smallDictionary = 128 << 10
	// spliceSize is about what a splice takes on the wire.
	spliceSize = 24
)

// Fit says whether an entry may be packed, or be the base of a patch. The size of packed content tells how much
// of it repeats, and so would let someone who can change one part guess a secret in another.
func Fit(entry wire.Entry) bool { return !entry.Secret && len(entry.Content) >= MinSize }

// Pays says whether so many bytes in place of a content's own are worth expanding.
func Pays(packed, plain int) bool { return packed <= plain-plain/8 }

// Whole returns the entry compressed, or as it is if that is not allowed or does not pay.
func Whole(entry wire.Entry) wire.Entry {
	if !Fit(entry) {
		return entry
	}
	if frame := Zstd(entry.Content); Pays(len(frame), len(entry.Content)) {
		entry.Content, entry.Packing = frame, &wire.Packing{Expanded: len(entry.Content)}
	}
	return entry
}

// Patch returns the entry as changes to base, or as it is if that is not allowed or does not pay.
func Patch(base, entry wire.Entry) wire.Entry {
	if !Fit(base) || !Fit(entry) {
		return entry
	}
	packing := &wire.Packing{Patch: true}
	cut, put := []byte{}, []byte{}
	hunks := differences(base.Content, entry.Content)
	if len(hunks) > wire.MaxSplices {
		hunks = []hunk{{cut: base.Content, put: entry.Content}}
	}
	for _, h := range hunks {
		packing.Splices = append(packing.Splices, wire.Splice{At: h.at, Cut: len(h.cut), Put: len(h.put)})
		cut, put = append(cut, h.cut...), append(put, h.put...)
	}
	if len(put) >= minCompressed {
		// A whole fleet waits for a patch. Bytes that do not halve arrive as soon, at 1 Gbit/s, as they are expanded.
		if frame := compressAgainst(cut, put); 2*len(frame) <= len(put) {
			put, packing.Expanded = frame, len(put)
		}
	}
	if Pays(len(put)+spliceSize*len(packing.Splices), len(entry.Content)) {
		entry.Content, entry.Packing = put, packing
	}
	return entry
}

var encoders = sync.Pool{New: func() any { return newEncoder() }}

// Zstd returns content as one frame, whose window is within what HTTP allows.
func Zstd(content []byte) []byte {
	encoder := encoders.Get().(*zstd.Encoder)
	defer encoders.Put(encoder)
	return encoder.EncodeAll(content, nil)
}

// compressAgainst finds what has moved, and what is left of changes too many for [differences].
func compressAgainst(dictionary, content []byte) []byte {
	options := []zstd.EOption{
		zstd.WithWindowSize(max(zstd.MinWindowSize, 1<<bits.Len(uint(len(dictionary)+len(content))))),
	}
	// A fleet waits for a patch, and the default level is several times as quick. It loses track of a large dictionary.
	if len(dictionary) <= smallDictionary {
		options = append(options, zstd.WithEncoderLevel(zstd.SpeedDefault))
	}
	if len(dictionary) > 0 {
		options = append(options, zstd.WithEncoderDictRaw(0, dictionary))
	}
	return newEncoder(options...).EncodeAll(content, nil)
}

func newEncoder(more ...zstd.EOption) *zstd.Encoder {
	// Digests make a checksum needless.
	options := []zstd.EOption{
		zstd.WithEncoderLevel(zstd.SpeedBetterCompression), zstd.WithEncoderCRC(false),
		zstd.WithEncoderConcurrency(1), zstd.WithLowerEncoderMem(true),
	}
	encoder, err := zstd.NewWriter(nil, append(options, more...)...)
	if err != nil {
		panic(err) // only an option can be wrong
	}
	return encoder
}
