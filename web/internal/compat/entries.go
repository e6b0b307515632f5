package compat

import (
	"strings"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
)

// Find looks an entry up by its name, and failing that in any letter case, as MySQL does for disconf and Apollo.
func Find(release delivery.Release, ref wire.Ref) (wire.Entry, bool) {
	if entry, found := release.Find(ref); found {
		return entry, true
	}
	for _, entry := range release.Entries {
		if entry.Kind == ref.Kind && strings.EqualFold(entry.Name, ref.Name) {
			return entry, true
		}
	}
	return wire.Entry{}, false
}

// As reads an entry in the format that a protocol gives it, whichever it has here.
func As(entry wire.Entry, read format.Format) format.File {
	return format.File{Format: read, Charset: entry.Charset, Content: entry.Content}
}

// Version identifies an entry's content, and the way to read it.
type Version struct{ Digest, Charset string }

// VersionOf is the version of an entry.
func VersionOf(entry wire.Entry) Version { return Version{entry.Digest, entry.Charset} }

type propertiesKey Version

// Properties parses an entry of a held scope as Java properties, once. The document is nil if it does not parse.
func Properties(held *delivery.Held, entry wire.Entry) *format.Document {
	document, _ := delivery.Derive(held, propertiesKey(VersionOf(entry)), func() (*format.Document, error) {
		if document, err := As(entry, format.Properties).Parse(); err == nil {
			return document.AsOne(), nil
		}
		return nil, nil
	})
	return document
}
