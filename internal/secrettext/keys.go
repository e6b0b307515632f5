package secrettext

import (
	"bytes"
	"crypto/x509"
	"encoding/base64"
	"encoding/binary"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Material is a kind of content that is secret by its nature.
type Material string

// The kinds of material.
const (
	PrivateKey Material = "private key"
	Keystore   Material = "keystore"
)

// What may stand between a key's first line and its body: line breaks, however they are escaped, and comment marks.
const lineBreaks = `\\+[nr]|&#\w+;|[\s\\#]`

var (
	armoredHead = `----[- ]BEGIN (?:[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?|OpenVPN Static key V1)[- ]----`
	// A first line alone is no key: a template has a reference below it, and a script looks for it.
	armoredKey = regexp.MustCompile(armoredHead +
		`(?:(?:` + lineBreaks + `)*[A-Za-z0-9+/]{3}|(?:` + lineBreaks + `|["',+-])*[A-Za-z0-9+/]{40})`)
	otherKey = regexp.MustCompile(`PuTTY-User-Key-File-\d: |AGE-SECRET-KEY-1[0-9A-Z]{58}`)
	// encodedArmor is "-----BEGIN " and what follows in base64, as a kubeconfig or a Kubernetes Secret has it.
	encodedArmor = regexp.MustCompile(`LS0tLS1CRUdJTi[A-Za-z0-9+/]{50}`)
)

// HoldsPrivateKey says whether a private key stands anywhere in a text.
func HoldsPrivateKey(text string) bool {
	if strings.Contains(text, "BEGIN ") && armoredKey.MatchString(text) {
		return true
	}
	mayHoldOther := strings.Contains(text, "PuTTY-User-Key") || strings.Contains(text, "AGE-SECRET-KEY")
	if mayHoldOther && otherKey.MatchString(text) {
		return true
	}
	return slices.ContainsFunc(encodedArmor.FindAllString(text, -1), func(encoded string) bool {
		start, _ := base64.StdEncoding.DecodeString(encoded) // the pattern takes whole groups alone
		return armoredKey.Match(start)
	})
}

// BinaryMaterial says what a file that is no text holds, or nothing. Its content decides where that is of a known
// kind, so that a store of certificates alone is no keystore. Otherwise its name does.
func BinaryMaterial(name string, content []byte) Material {
	if hasKey, known := storeHasKey(content); known {
		if hasKey {
			return Keystore
		}
		return ""
	}
	switch {
	case namesKeystore(name):
		return Keystore
	case isDERKey(content):
		return PrivateKey
	}
	return ""
}

func namesKeystore(name string) bool {
	base := strings.ToLower(path.Base(name))
	if strings.Contains(base, "trust") || strings.Contains(base, "cacerts") {
		return false
	}
	extensions := []string{".jks", ".jceks", ".keystore", ".p12", ".pfx", ".pkcs12", ".bks", ".bcfks", ".keytab"}
	return base == "keystore" || slices.Contains(extensions, path.Ext(base))
}

const (
	jksMagic   = "\xfe\xed\xfe\xed"
	jceksMagic = "\xce\xce\xce\xce"
	// pkcs12Version is the number 3, and the start of what follows it.
	pkcs12Version = "\x02\x01\x03\x30"
	// pkcs7Data is the type of a PKCS #12 file's content, and bagTypes the start of the types of what is in that.
	pkcs7Data = "\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x01"
	bagTypes  = "\x06\x0b\x2a\x86\x48\x86\xf7\x0d\x01\x0c\x0a\x01"
)

func storeHasKey(content []byte) (hasKey, known bool) {
	head := string(content[:min(len(content), 32)])
	switch {
	case strings.HasPrefix(head, jksMagic), strings.HasPrefix(head, jceksMagic):
		const noEntries = "\x00\x00\x00\x00" // after the version; it says nothing of what will go in
		return !onlyCertificates(content[len(jksMagic):]), !strings.HasPrefix(head[min(len(head), 8):], noEntries)
	case strings.HasPrefix(head, "\x30") && strings.Contains(head, pkcs12Version) && strings.Contains(head, pkcs7Data):
		// A key, an encrypted key or a secret. Writers encrypt each key by itself, and leave its bag's type readable.
		return slices.ContainsFunc([]string{"\x01", "\x02", "\x05"}, func(bag string) bool {
			return bytes.Contains(content, []byte(bagTypes+bag))
		}), true
	}
	return false, false
}

// onlyCertificates walks the entries of a Java keystore, which follow its magic number. It is false for a damaged one.
func onlyCertificates(rest []byte) bool {
	const trustedCertificate, dateSize = 2, 8
	whole := true
	skip := func(size uint64) {
		whole = whole && size <= uint64(len(rest))
		rest = rest[min(size, uint64(len(rest))):]
	}
	number := func(size int) uint64 {
		var padded [8]byte
		copy(padded[8-size:], rest)
		skip(uint64(size))
		return binary.BigEndian.Uint64(padded[:])
	}
	version := number(4)
	for count := number(4); count > 0 && whole; count-- {
		if number(4) != trustedCertificate {
			return false
		}
		skip(number(2) + dateSize) // the alias
		if version > 1 {
			skip(number(2)) // the certificate's type
		}
		skip(number(4))
	}
	return whole
}

func isDERKey(content []byte) bool {
	const largestKey = 16 << 10
	if len(content) > largestKey || !bytes.HasPrefix(content, []byte{0x30}) { // each is an ASN.1 sequence
		return false
	}
	_, notPKCS8 := x509.ParsePKCS8PrivateKey(content)
	_, notRSA := x509.ParsePKCS1PrivateKey(content)
	_, notEC := x509.ParseECPrivateKey(content)
	return notPKCS8 == nil || notRSA == nil || notEC == nil
}
