package web_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"testing"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

// newKeyPair makes a private key, and a function that issues another certificate for it at each call.
func newKeyPair(t *testing.T) (key adminapi.Change, issue func() adminapi.Change) {
	inPEM := func(name, kind string, der []byte, err error) adminapi.Change {
		if err != nil {
			t.Fatal(err)
		}
		return file(name, string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	public, private, _ := ed25519.GenerateKey(rand.Reader)
	der, err := x509.MarshalPKCS8PrivateKey(private)
	return inPEM("tls.key", "PRIVATE KEY", der, err), func() adminapi.Change {
		der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, public, private)
		return inPEM("tls.crt", "CERTIFICATE", der, err)
	}
}

func TestAParentsRollbackAsksOnlyAboutTheKeyThatFitsItsCertificate(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	const base = "common/all"
	backTo := func(revision int64) adminapi.ScopeBody[adminapi.RollbackRequest] {
		request := adminapi.RollbackRequest{Revision: revision}
		request.DryRun = true
		return to(base, request)
	}
	oldKey, issueOld := newKeyPair(t)
	newKey, issueNew := newKeyPair(t)
	unrelated, _ := newKeyPair(t)
	r.publish(base, issueOld())
	r.publish(shop, oldKey)
	r.extend(shop, base)
	r.publish(base, issueNew())
	r.publish(base, issueNew())
	r.publish(shop, newKey)
	refused(r, adminapi.Rollback, backTo(1), adminapi.Invalid, "without file:tls.key", "--keep-secrets")
	equal(t, "with a certificate for the same key", len(call(r, adminapi.Rollback, backTo(2)).Scopes), 2)
	r.publish(shop, unrelated)
	equal(t, "with a key for something else", len(call(r, adminapi.Rollback, backTo(1)).Scopes), 2)
}
