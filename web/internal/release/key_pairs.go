package release

import (
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"slices"
)

// KeyMaterial is the public keys of an entry's PEM certificates, or of its PEM private keys.
// It is empty where none can be read, as in an encrypted key or one inside another text.
type KeyMaterial []publicKey

type publicKey interface{ Equal(crypto.PublicKey) bool }

// Fits says whether the two have a key in common.
func (m KeyMaterial) Fits(other KeyMaterial) bool {
	return slices.ContainsFunc(m, func(key publicKey) bool {
		return slices.ContainsFunc(other, func(another publicKey) bool { return key.Equal(another) })
	})
}

// Certified is the keys that the entry's certificates are for.
func (e Entry) Certified() KeyMaterial {
	return e.keyMaterial(func(block *pem.Block) any {
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil
		}
		return certificate.PublicKey
	})
}

// Keyed is the public halves of the entry's private keys.
func (e Entry) Keyed() KeyMaterial {
	return e.keyMaterial(func(block *pem.Block) any {
		var key any
		var err error
		switch block.Type {
		case "PRIVATE KEY":
			key, err = x509.ParsePKCS8PrivateKey(block.Bytes)
		case "RSA PRIVATE KEY":
			key, err = x509.ParsePKCS1PrivateKey(block.Bytes)
		case "EC PRIVATE KEY":
			key, err = x509.ParseECPrivateKey(block.Bytes)
		}
		if signer, signs := key.(crypto.Signer); err == nil && signs {
			return signer.Public()
		}
		return nil
	})
}

func (e Entry) keyMaterial(read func(*pem.Block) any) (material KeyMaterial) {
	for block, rest := pem.Decode(e.Content); block != nil; block, rest = pem.Decode(rest) {
		if key, readable := read(block).(publicKey); readable {
			material = append(material, key)
		}
	}
	return material
}
