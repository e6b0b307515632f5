package release

import (
	"html"
	"strings"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/secrettext"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// Material says whether the entry holds a private key or is a keystore. It is empty otherwise.
func (e Entry) Material() secrettext.Material {
	if e.Kind == wire.File {
		if found := secrettext.BinaryMaterial(e.Name, e.Content); found != "" {
			return found
		}
	}
	if secrettext.HoldsPrivateKey(e.text()) {
		return secrettext.PrivateKey
	}
	return ""
}

// text is the content decoded or, where it does not decode, as it is.
func (e Entry) text() string {
	if text, readable := e.Readable(); readable {
		return text
	}
	return string(e.Content)
}

// readings are the texts in which a value can stand: as the entry is written, and as its reader unescapes it.
func (e Entry) readings() [2]string {
	text := e.text()
	document := e.Document()
	if document == nil {
		return [2]string{text, html.UnescapeString(text)}
	}
	var values strings.Builder
	for _, key := range document.Keys {
		values.WriteString(key.Value + "\n")
	}
	return [2]string{text, values.String()}
}

// SecretByNature says what makes an entry secret though its change does not ask for that, or nothing.
// earlier is the entry as the change found it, which may be zero. It is only for entries that have never been published.
func SecretByNature(earlier, entry Entry, change Change) secrettext.Material {
	toldBefore := earlier.Kind != "" && (earlier.Secret || earlier.Material() != "")
	if change.Delete || change.Secret != nil || toldBefore {
		return ""
	}
	return entry.Material()
}

// WarnOfMaterial flags a private key or a keystore that is not secret.
func WarnOfMaterial(entry Entry) []problem.Finding {
	if entry.Secret {
		return nil
	}
	material := entry.Material()
	if material == "" {
		return nil
	}
	const text = "holds a %s and is not secret, so every viewer can read it: make it secret (--mark-secret)"
	return []problem.Finding{Warn(entry.Name, text, material)}
}
