package pack

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/klauspost/compress/zstd"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// maxWindow covers the largest file as a dictionary for another.
const maxWindow = 4 * wire.MaxFileSize

var errSplices = errors.New("its patch does not fit the content that this instance holds")

// Expand returns a packed entry's own content. base is that of the same entry in the release that the update changes.
// Content of more than limit bytes is refused before any of it is made. The caller verifies the digest.
func Expand(entry wire.Entry, base []byte, limit int) ([]byte, error) {
	packing := *entry.Packing
	if !packing.Patch {
		return decompress(entry.Content, nil, packing.Expanded, limit)
	}
	size, putSize, err := measure(packing.Splices, len(base), limit)
	if err != nil {
		return nil, err
	}
	if size > limit {
		return nil, tooLarge(limit)
	}
	put := entry.Content
	if packing.Expanded != 0 {
		var cut []byte
		for _, splice := range packing.Splices {
			cut = append(cut, base[splice.At:splice.At+splice.Cut]...)
		}
		if put, err = decompress(entry.Content, cut, packing.Expanded, putSize); err != nil {
			return nil, err
		}
	}
	if len(put) != putSize {
		return nil, errSplices
	}
	pieces, kept := make([][]byte, 0, 2*len(packing.Splices)+1), 0
	for _, splice := range packing.Splices {
		pieces = append(pieces, base[kept:splice.At], put[:splice.Put])
		kept, put = splice.At+splice.Cut, put[splice.Put:]
	}
	return bytes.Join(append(pieces, base[kept:]), nil), nil
}

// measure checks that the splices are in order and inside the base. It returns the size of their result,
// and of all that they put in.
func measure(splices []wire.Splice, baseSize, limit int) (size, putSize int, err error) {
	size, end := baseSize, 0
	for _, s := range splices {
		if s.At < end || s.Cut < 0 || s.Put < 0 || s.Cut > baseSize-s.At {
			return 0, 0, errSplices
		}
		if s.Put > limit-putSize {
			return 0, 0, tooLarge(limit)
		}
		size, putSize, end = size-s.Cut+s.Put, putSize+s.Put, s.At+s.Cut
	}
	return size, putSize, nil
}

func decompress(frame, dictionary []byte, size, limit int) ([]byte, error) {
	if size < 0 || size > limit {
		return nil, tooLarge(limit)
	}
	options := []zstd.DOption{
		zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecodeAllCapLimit(true),
	}
	if len(dictionary) > 0 {
		options = append(options, zstd.WithDecoderDictRaw(0, dictionary))
	}
	decoder, err := zstd.NewReader(nil, options...)
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	content, err := decoder.DecodeAll(frame, make([]byte, 0, size))
	if err != nil {
		return nil, fmt.Errorf("it does not expand to the %d bytes that it should: %w", size, err)
	}
	return content, nil
}

func tooLarge(limit int) error { return fmt.Errorf("it would expand to more than %d bytes", limit) }
