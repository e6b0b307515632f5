package secrettext_test

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"strconv"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/internal/secrettext"
)

func newKey(t *testing.T) []byte {
	der, err := x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	if err != nil {
		t.Fatal(err)
	}
	return der
}

func TestAPrivateKeyIsFoundHoweverItIsWritten(t *testing.T) {
	armor := func(kind string) string { return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: newKey(t)})) }
	key := armor("PRIVATE KEY")
	encrypted := &pem.Block{Type: "RSA PRIVATE KEY", Headers: map[string]string{"Proc-Type": "4,ENCRYPTED"}}
	for text, want := range map[string]bool{
		key:                                                  true,
		armor("OPENSSH PRIVATE KEY"):                         true,
		armor("ENCRYPTED PRIVATE KEY"):                       true,
		string(pem.EncodeToMemory(encrypted)):                true,
		armor("CERTIFICATE") + key:                           true,
		strings.ReplaceAll(key, "\n", "\r\n"):                true,
		`{"key": ` + strconv.Quote(key) + "}":                true,
		"key: |\n  " + strings.ReplaceAll(key, "\n", "\n  "): true,
		"client-key-data: " + base64.StdEncoding.EncodeToString([]byte(key)): true,

		armor("CERTIFICATE"): false,
		armor("PUBLIC KEY"):  false,
		base64.StdEncoding.EncodeToString([]byte(armor("CERTIFICATE"))): false,
		"-----BEGIN PRIVATE KEY-----\n${rollcall:body}\n":               false,
		`grep -q "-----BEGIN PRIVATE KEY-----" file`:                    false,
	} {
		if got := secrettext.HoldsPrivateKey(text); got != want {
			t.Errorf("got %t for %q", got, text)
		}
	}
}

func TestAStoreOfCertificatesAloneIsNoKeystore(t *testing.T) {
	const (
		jks         = "\xfe\xed\xfe\xed\x00\x00\x00\x02\x00\x00\x00\x01"
		certificate = "\x00\x00\x00\x02\x00\x01a12345678\x00\x05X.509\x00\x00\x00\x02ab"
		pkcs12      = "\x30\x82\x01\x00\x02\x01\x03\x30\x82\x01\x00\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x01"
		bag         = "\x06\x0b\x2a\x86\x48\x86\xf7\x0d\x01\x0c\x0a\x01"
	)
	for _, row := range []struct {
		name, content string
		want          secrettext.Material
	}{
		{"any", jks + "\x00\x00\x00\x01", secrettext.Keystore},
		{"cut.jks", jks + certificate[:20], secrettext.Keystore},
		{"empty.jks", jks[:8] + "\x00\x00\x00\x00", secrettext.Keystore},
		{"ca.jks", jks + certificate, ""},
		{"any", pkcs12 + bag + "\x02", secrettext.Keystore},
		{"ca.p12", pkcs12 + bag + "\x03", ""},
		{"server.bks", "of an unknown kind", secrettext.Keystore},
		{"truststore.bks", "of an unknown kind", ""},
		{"key.der", string(newKey(t)), secrettext.PrivateKey},
		{"logo.png", "\x89PNG", ""},
	} {
		if got := secrettext.BinaryMaterial(row.name, []byte(row.content)); got != row.want {
			t.Errorf("%s %q: got %q, want %q", row.name, row.content, got, row.want)
		}
	}
}

func TestAPasswordIsKnownByTheEndOfItsName(t *testing.T) {
	for want, keys := range map[bool][]string{
		true:  {"db.password", "DB_PASS", "clientSecret", "aws.secretAccessKey", "api-key", "auth.token"},
		false: {"password.min-length", "token-url", "bypass", "cache.key", "user"},
	} {
		for _, key := range keys {
			if got := secrettext.LooksLikePassword(key, "opensesame"); got != want {
				t.Errorf("got %t for %s", got, key)
			}
		}
	}
	for _, value := range []string{"", "true", "${rollcall:pw}", "${DB_PASSWORD}", "ENC(abcdef)"} {
		if secrettext.LooksLikePassword("password", value) {
			t.Errorf("%q is taken for a password", value)
		}
	}
}
