// Package vault encrypts secrets at rest: content under a data key, and the data key under a master key.
package vault

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"strings"
)

const keySize = 32

// ErrWrongKey says that a master key is not the one that wrapped a data key.
var ErrWrongKey = errors.New("the master key is not the one that this database's secrets are encrypted under")

// MasterKey wraps data keys. It never enters the database.
type MasterKey struct{ cipher cipher.AEAD }

// NewMasterKeyText makes a random master key, in the form that [ParseMasterKey] reads.
func NewMasterKeyText() string { return base64.StdEncoding.EncodeToString(random(keySize)) }

// ParseMasterKey reads 32 bytes written in base64 or in hexadecimal.
func ParseMasterKey(text string) (*MasterKey, error) {
	text = strings.TrimSpace(text)
	decode := base64.StdEncoding.DecodeString
	if len(text) == hex.EncodedLen(keySize) {
		decode = hex.DecodeString
	}
	key, err := decode(text)
	if err != nil || len(key) != keySize {
		return nil, errors.New("a master key is 32 random bytes in base64 or hexadecimal: make one with `openssl rand -base64 32`")
	}
	return &MasterKey{newCipher(key)}, nil
}

// Wrap encrypts a data key for storage.
func (m *MasterKey) Wrap(key *DataKey) []byte { return m.cipher.Seal(nil, nil, key.material, nil) }

// Unwrap is the inverse of Wrap.
func (m *MasterKey) Unwrap(wrapped []byte) (*DataKey, error) {
	material, err := m.cipher.Open(nil, nil, wrapped, nil)
	if err != nil {
		return nil, ErrWrongKey
	}
	return newDataKey(material), nil
}

// DataKey encrypts and addresses content. Its material is an AES-256 key followed by an HMAC key.
type DataKey struct {
	material []byte
	cipher   cipher.AEAD
}

// NewDataKey makes a random data key.
func NewDataKey() *DataKey { return newDataKey(random(2 * keySize)) }

func newDataKey(material []byte) *DataKey { return &DataKey{material, newCipher(material[:keySize])} }

// Address identifies content to those who hold the key, and lets nobody else test a guess.
func (k *DataKey) Address(content []byte) string {
	mac := hmac.New(sha256.New, k.material[keySize:])
	mac.Write(content)
	return addressPrefix + hex.EncodeToString(mac.Sum(nil))
}

const addressPrefix = "hmac:"

// IsAddress tells what [DataKey.Address] gives from a plain digest.
func IsAddress(text string) bool { return strings.HasPrefix(text, addressPrefix) }

// Seal encrypts content, bound to its address so that stored rows cannot be swapped.
func (k *DataKey) Seal(address string, content []byte) []byte {
	return k.cipher.Seal(nil, nil, content, []byte(address))
}

// Open is the inverse of Seal.
func (k *DataKey) Open(address string, sealed []byte) ([]byte, error) {
	return k.cipher.Open([]byte{}, nil, sealed, []byte(address))
}

func newCipher(key []byte) cipher.AEAD {
	block, err := aes.NewCipher(key)
	if err != nil {
		panic(err) // only a wrong key size fails
	}
	gcm, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		panic(err) // only a cipher other than AES fails
	}
	return gcm
}

func random(size int) []byte {
	key := make([]byte, size)
	_, _ = rand.Read(key) // documented never to fail
	return key
}
