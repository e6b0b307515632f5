package release

import (
	"bytes"
	"slices"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// HasCertificate says whether the entry holds a PEM certificate.
func (e Entry) HasCertificate() bool {
	return bytes.Contains(e.Content, []byte("-----BEGIN CERTIFICATE-----"))
}

// HasPEMKey says whether the entry holds a PEM private key.
func (e Entry) HasPEMKey() bool { return bytes.Contains(e.Content, []byte("PRIVATE KEY-----")) }

// Certificates lists the changed entries that are not secret, and have a PEM certificate on both sides.
func (d Delta) Certificates() []wire.Ref {
	d = d.aligned()
	isCertificate := func(entry Entry) bool { return !entry.Secret && entry.HasCertificate() }
	return slices.DeleteFunc(Changed(d.Before, d.After), func(ref wire.Ref) bool {
		return !isCertificate(d.Before[ref]) || !isCertificate(d.After[ref])
	})
}

// PrivateKeys lists the changed secrets that have a PEM private key on both sides.
func (d Delta) PrivateKeys() []wire.Ref {
	d = d.aligned()
	return slices.DeleteFunc(d.Secrets(), func(ref wire.Ref) bool {
		return !d.Before[ref].HasPEMKey() || !d.After[ref].HasPEMKey()
	})
}
