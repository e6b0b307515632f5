package release

import (
	"html"
	"strings"
	"sync"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/secrettext"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// Material says whether the entry holds a private key or is a keystore. It is empty otherwise.
func (e Entry) Material() secrettext.Material {
	if e.Kind == wire.File {
		if found := secrettext.BinaryMaterial(e.Base().Name, e.Content); found != "" {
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
// earlier is the entry as the change found it, which may be zero. It is only for entries that are not published.
func SecretByNature(earlier, entry Entry, change Change) secrettext.Material {
	toldBefore := earlier.Kind != "" && (earlier.Secret || earlier.Material() != "")
	if change.Delete || change.Secret != nil || toldBefore {
		return ""
	}
	return entry.Material()
}

// WarnOfExposed flags a private key or a keystore that is not secret, and else the passwords that a file gains.
// earlier is the entry as it was, or zero.
func WarnOfExposed(earlier, entry Entry) []problem.Finding {
	if entry.Secret {
		return nil
	}
	if material := entry.Material(); material != "" {
		const text = "holds a %s and is not secret, so every viewer can read it: make it secret (--mark-secret)"
		return []problem.Finding{Warn(entry.Name, text, material)}
	}
	before := sync.OnceValue(earlier.Document)
	var names []string
	for _, key := range keysOf(entry.Document()) {
		if secrettext.LooksLikePassword(key.Name, key.Value) && (earlier.Secret || !hasValue(before(), key)) {
			names = append(names, key.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	const text = "looks like a password, and every viewer can read it: 'rollcall make-secret' moves it into a secret"
	found := Warn(entry.Name, text)
	found.Key = names[0]
	if len(names) > 1 {
		found = found.Saying("%s (and %d more)", found.Said(), len(names)-1)
	}
	return []problem.Finding{found}
}

func hasValue(document *format.Document, key format.Key) bool {
	if document == nil {
		return false
	}
	had, found := document.Lookup(key.Name)
	return found && had.Value == key.Value
}
