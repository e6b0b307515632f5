package pack

import (
	"bytes"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

const (
	// smallHunk is the size below which a hunk is not searched further.
	smallHunk = 1 << 10
	// maxPieces bounds the memory of one search.
	maxPieces = 1 << 20
	// maxPasses bounds the time: all searches together read the two contents at most so often.
	maxPasses = 16
)

// hunk replaces the bytes cut, which start at an offset of the old content.
type hunk struct {
	at       int
	cut, put []byte
}

// differences lists the hunks that turn one content into another, in order.
//
// A compressor's dictionary alone is not enough: in text that repeats itself, as config does, it matches the nearest
// likeness and not the same place, and three changed lines can then cost as much as the whole file compressed.
func differences(before, after []byte) []hunk {
	s := search{budget: maxPasses * (len(before) + len(after))}
	s.narrow(hunk{cut: before, put: after})
	return s.found
}

type search struct {
	found []hunk
	// budget is how many more bytes may be split and compared.
	budget int
}

// narrow adds the parts of a hunk that differ. The library gives up after about 100 differences,
// and leaves the rest as one hunk, so that is searched again.
func (s *search) narrow(h hunk) {
	if h = h.trimmed(); len(h.cut) == 0 && len(h.put) == 0 {
		return
	}
	// Commas are for JSON on one line.
	for _, separator := range []string{"\n", ","} {
		if min(len(h.cut), len(h.put)) < smallHunk || s.budget <= 0 {
			break
		}
		s.budget -= len(h.cut) + len(h.put)
		if parts := h.split(separator); len(parts) > 1 {
			for _, part := range parts {
				s.narrow(part)
			}
			return
		}
	}
	s.found = append(s.found, h)
}

// trimmed leaves out the start and the end that both sides share.
func (h hunk) trimmed() hunk {
	const block = 256
	for _, step := range []int{block, 1} {
		for min(len(h.cut), len(h.put)) >= step && bytes.Equal(h.cut[:step], h.put[:step]) {
			h = hunk{h.at + step, h.cut[step:], h.put[step:]}
		}
		for min(len(h.cut), len(h.put)) >= step && bytes.Equal(h.cut[len(h.cut)-step:], h.put[len(h.put)-step:]) {
			h.cut, h.put = h.cut[:len(h.cut)-step], h.put[:len(h.put)-step]
		}
	}
	return h
}

// split compares the two sides as lists of pieces, each of which ends in the separator.
func (h hunk) split(separator string) (parts []hunk) {
	before := strings.SplitAfterN(string(h.cut), separator, min(maxPieces, bytes.Count(h.cut, []byte(separator))+1))
	after := strings.SplitAfterN(string(h.put), separator, min(maxPieces, bytes.Count(h.put, []byte(separator))+1))
	inBefore, inAfter := offsets(before), offsets(after)
	for _, d := range lcs.DiffLines(before, after) {
		parts = append(parts, hunk{
			at:  h.at + inBefore[d.Start],
			cut: h.cut[inBefore[d.Start]:inBefore[d.End]], put: h.put[inAfter[d.ReplStart]:inAfter[d.ReplEnd]],
		})
	}
	return parts
}

// offsets has the start of each piece, and the end of the last.
func offsets(pieces []string) []int {
	starts := make([]int, len(pieces)+1)
	for i, piece := range pieces {
		starts[i+1] = starts[i] + len(piece)
	}
	return starts
}
