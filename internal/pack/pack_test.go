package pack

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/internal/wire"
)

var texts = map[string]func(random *rand.Rand, number int) string{
	"numbered": func(_ *rand.Rand, n int) string { return fmt.Sprintf("route.%d=http://backend-%d:8080/api\n", n, n%97) },
	"repeating": func(r *rand.Rand, _ int) string {
		return fmt.Sprintf("- name: pool%d\r\n  enabled: %v\r\n  weight: %d\r\n", r.IntN(9), r.IntN(2) == 0, r.IntN(9))
	},
	"one line": func(r *rand.Rand, _ int) string { return fmt.Sprintf(`{"on":%v,"n":%d},`, r.IntN(2) == 0, r.IntN(99)) },
	"random":   func(r *rand.Rand, _ int) string { return fmt.Sprintf("%016x%016x\n", r.Uint64(), r.Uint64()) },
}

func piecesOf(kind string, size int) (pieces []string) {
	for random := rand.New(rand.NewPCG(1, 2)); size > 0; size -= len(pieces[len(pieces)-1]) {
		pieces = append(pieces, texts[kind](random, len(pieces)))
	}
	return pieces
}

func file(pieces ...string) wire.Entry { return wire.Entry{Content: []byte(strings.Join(pieces, ""))} }

// sent packs and expands, and returns the size on the wire.
func sent(t *testing.T, base, entry wire.Entry) int {
	t.Helper()
	data := wire.Encode(new(Patch(base, entry)))
	var got wire.Entry
	err := wire.Decode(data, &got)
	if err == nil && got.Packing != nil {
		got.Content, err = Expand(got, base.Content, len(entry.Content))
	}
	if err != nil || !bytes.Equal(got.Content, entry.Content) {
		t.Fatalf("%d bytes came back as %d: %v", len(entry.Content), len(got.Content), err)
	}
	return len(data)
}

func TestEditsFarApartCostLittleInAnyText(t *testing.T) {
	for kind := range texts {
		before := piecesOf(kind, 1<<20)
		for _, edits := range []int{0, 1, 3, 300} {
			after := slices.Clone(before)
			for i := range edits {
				at := (2*i + 1) * len(after) / (2 * edits)
				after[at] = []string{"changed=1" + after[at][len(after[at])-1:], after[at] + after[0], ""}[i%3]
			}
			if size := sent(t, file(before...), file(after...)); size > 200+60*edits {
				t.Errorf("%d edits of %s text took %d bytes", edits, kind, size)
			}
		}
	}
}

func TestAMovedHalfCostsLittle(t *testing.T) {
	before := piecesOf("random", 1<<20)
	half := len(before) / 2
	if size := sent(t, file(before...), file(slices.Concat(before[half:], before[:half])...)); size > 1<<10 {
		t.Errorf("it took %d bytes", size)
	}
}

func TestAnyChangeComesBackExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	noise := func(size int) []byte {
		content := make([]byte, size)
		alphabet := []string{"a\n", "ab,\n\x00\xff", "\n", "abcdefghijklmnop,"}[random.IntN(4)]
		for i := range content {
			content[i] = alphabet[random.IntN(len(alphabet))]
		}
		return content
	}
	for range 150 {
		before := noise(MinSize + random.IntN(MinSize))
		after := slices.Clone(before)
		for range random.IntN(1 << random.IntN(9)) {
			at := random.IntN(len(after) + 1)
			after = slices.Replace(after, at, at+random.IntN(min(len(after)-at, 50)+1), noise(random.IntN(1<<random.IntN(10)))...)
		}
		sent(t, wire.Entry{Content: before}, wire.Entry{Content: after})
	}
}

func TestNothingIsPackedThatHoldsASecretOrWouldNotGain(t *testing.T) {
	text, secret := file(piecesOf("numbered", MinSize)...), file(piecesOf("numbered", MinSize)...)
	secret.Secret = true
	noise := wire.Entry{Content: make([]byte, MinSize)}
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Content)
	for name, got := range map[string]wire.Entry{
		"a secret": Whole(secret), "a patch to a secret": Patch(text, secret), "a patch from a secret": Patch(secret, text),
		"noise": Whole(noise), "a patch to noise": Patch(text, noise), "a small file": Whole(file("aaaaaaaaaaaaaaaaaaaaaaaa")),
	} {
		if got.Packing != nil {
			t.Errorf("%s was packed", name)
		}
	}
	packed := Whole(text)
	if got, err := Expand(packed, nil, MinSize*2); err != nil || !bytes.Equal(got, text.Content) || len(packed.Content) > MinSize/4 {
		t.Errorf("text took %d bytes: %v", len(packed.Content), err)
	}
}

func TestWhatDoesNotFitOrIsTooLargeIsRefused(t *testing.T) {
	const limit = 1000
	base, bomb := make([]byte, 900), Zstd(make([]byte, 8<<20))
	patch := func(content string, splices ...wire.Splice) wire.Entry {
		return wire.Entry{Content: []byte(content), Packing: &wire.Packing{Patch: true, Splices: splices}}
	}
	for name, entry := range map[string]wire.Entry{
		"a bomb":              {Content: bomb, Packing: &wire.Packing{Expanded: 8 << 20}},
		"a bomb that lies":    {Content: bomb, Packing: &wire.Packing{Expanded: limit}},
		"a bomb with no size": {Content: bomb, Packing: &wire.Packing{}},
		"a bomb in a patch":   {Content: bomb, Packing: &wire.Packing{Patch: true, Splices: []wire.Splice{{Put: 9}}, Expanded: 8 << 20}},
		"a negative size":     {Content: bomb, Packing: &wire.Packing{Expanded: -1}},
		"no frame":            {Content: []byte("text"), Packing: &wire.Packing{Expanded: 4}},
		"a result too large":  patch(strings.Repeat("x", 101), wire.Splice{Put: 101}),
		"a sum that wraps":    patch("", wire.Splice{Put: math.MaxInt}, wire.Splice{Put: math.MaxInt}, wire.Splice{Put: 2}),
		"a cut past the end":  patch("", wire.Splice{At: 899, Cut: 2}),
		"a place past it":     patch("", wire.Splice{At: 901}),
		"a cut that wraps":    patch("", wire.Splice{At: 1, Cut: math.MaxInt}),
		"a negative place":    patch("", wire.Splice{At: -1}),
		"splices that cross":  patch("", wire.Splice{At: 5, Cut: 5}, wire.Splice{At: 9}),
		"too few bytes":       patch("x", wire.Splice{Put: 2}),
		"too many bytes":      patch("xyz", wire.Splice{Put: 2}),
	} {
		if content, err := Expand(entry, base, limit); err == nil {
			t.Errorf("%s gave %d bytes", name, len(content))
		}
	}
}

func BenchmarkPatch(b *testing.B) {
	for _, kind := range []string{"repeating", "random"} {
		before := piecesOf(kind, wire.MaxFileSize)
		edited, reversed := slices.Clone(before), slices.Clone(before)
		edited[1], edited[len(edited)-2] = "a\n", "b\n"
		slices.Reverse(reversed)
		for name, after := range map[string]wire.Entry{"two lines": file(edited...), "all lines": file(reversed...)} {
			b.Run(kind+"/"+name, func(b *testing.B) {
				for base := file(before...); b.Loop(); {
					b.ReportMetric(float64(len(Patch(base, after).Content)), "bytes")
				}
			})
		}
	}
}
