package release_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
)

var (
	commonFile = wire.Ref{Kind: wire.File, Name: "a.properties"}
	eastFile   = commonFile.For("zone=east")
)

func propertiesAt(ref wire.Ref, text string) release.Entry {
	file := format.File{Format: format.Properties, Charset: format.DefaultCharset, Content: []byte(text)}
	return release.Entry{Ref: ref, File: file}
}

func commonAndEast(common, east string) release.Set {
	return release.Set{commonFile: propertiesAt(commonFile, common), eastFile: propertiesAt(eastFile, east)}
}

func TestAVariantIsListedOnlyIfItsChangeIsItsOwn(t *testing.T) {
	before := commonAndEast("a=1\nb=1\nc=1\n", "a=1\nb=10\nc=1\n")
	for _, c := range []struct {
		common, east string
		listed       bool
	}{
		{"a=2\nb=1\nc=1\n", "a=2\nb=10\nc=1\n", false},
		{"a=1\nb=1\nc=2\n", "a=1\nb=10\nc=2\n", false},
		{"a=2\nb=1\nc=2\n", "a=2\nb=10\nc=2\n", false},
		{"a=1\nb=2\nc=1\n", "a=1\nb=20\nc=1\n", true},
		{"a=2\nb=1\nc=1\n", "a=1\nb=10\nc=2\n", true},
		{"a=2\nb=1\nc=1\n", "a=2\nb=11\nc=1\n", true},
	} {
		delta := release.Delta{Before: before, After: commonAndEast(c.common, c.east)}
		listed := delta.WithoutRepeats(release.Changed(delta.Before, delta.After))
		if slices.Contains(listed, eastFile) != c.listed {
			t.Errorf("to %q and %q: listed %v", c.common, c.east, listed)
		}
	}
}

func TestAnUntouchedVariantIsKeptOnlyWhileItsFileComesOutTheSame(t *testing.T) {
	layers := release.Layers{{Entries: commonAndEast("a=1\nb=1\n", "b=2\n")}}
	for storedCommon, want := range map[string]string{"a=1\nb=1\n": "as stored", "by older rules": "a=1\nb=2\n"} {
		resolved, _, err := layers.Resolve(release.Shortcuts{Untouched: commonAndEast(storedCommon, "as stored")})
		if got := string(resolved[eastFile].Content); err != nil || got != want {
			t.Errorf("beside %q: got %q and %v, want %q", storedCommon, got, err, want)
		}
	}
}

func TestVariantsThatWouldBeTooLargeAreRefusedBeforeAnyIsMade(t *testing.T) {
	own := release.Set{commonFile: propertiesAt(commonFile, "a="+strings.Repeat("1", 1<<20))}
	for zone := range release.MaxVariantsSize >> 20 {
		ref := commonFile.For(fmt.Sprint("zone=", zone))
		own[ref] = propertiesAt(ref, "b=2\n")
	}
	skipAll := release.Shortcuts{Skips: wire.Ref.IsOverride}
	_, _, err := release.Layers{{Entries: own}}.Resolve(skipAll)
	if err == nil || !strings.Contains(err.Error(), "limit of 64 MiB") {
		t.Errorf("got %v", err)
	}
}
