package release

import (
	"crypto/sha256"

	"github.com/rollcall-config/rollcall/internal/format"
)

// overlays remembers what has been laid over what, since the variants of a file share their lower layers.
type overlays map[[2]fileID]format.File

type fileID struct {
	format  format.Format
	charset string
	content [sha256.Size]byte
}

func idOf(file format.File) fileID {
	return fileID{file.Format, file.Charset, sha256.Sum256(file.Content)}
}

// lay is [format.Overlay].
func (known overlays) lay(parent, child format.File) (format.File, error) {
	pair := [2]fileID{idOf(parent), idOf(child)}
	if laid, found := known[pair]; found {
		return laid, nil
	}
	laid, err := format.Overlay(parent, child)
	if err == nil {
		known[pair] = laid
	}
	return laid, err
}
