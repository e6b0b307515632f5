package release

import (
	"bytes"
	"slices"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// Certificates lists the changed entries that are not secret, and have a PEM certificate on both sides.
func (d Delta) Certificates() []wire.Ref {
	isCertificate := func(entry Entry) bool {
		return !entry.Secret && bytes.Contains(entry.Content, []byte("-----BEGIN CERTIFICATE-----"))
	}
	return slices.DeleteFunc(Changed(d.Before, d.After), func(ref wire.Ref) bool {
		return !isCertificate(d.Before[ref]) || !isCertificate(d.After[ref])
	})
}

// PrivateKeys lists the changed secrets that have a PEM private key on both sides.
func (d Delta) PrivateKeys() []wire.Ref {
	isKey := func(entry Entry) bool { return bytes.Contains(entry.Content, []byte("PRIVATE KEY-----")) }
	return slices.DeleteFunc(d.Secrets(), func(ref wire.Ref) bool { return !isKey(d.Before[ref]) || !isKey(d.After[ref]) })
}
