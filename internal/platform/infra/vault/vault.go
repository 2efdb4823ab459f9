// Package vault encrypts what the store must not hold in the clear, under a key that is kept outside it.
//
// The format is AES-256-GCM: a random 12-byte nonce, the ciphertext, then the tag.
package vault

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/ghosty/ghosty/internal/platform/infra/durable"
)

// KeySize is the length of a key, in bytes.
const KeySize = 32

// Vault seals and opens values under one key.
type Vault struct{ aead cipher.AEAD }

// New returns the vault of a key.
func New(key [KeySize]byte) *Vault {
	// Neither call can fail with a key of this size.
	block, _ := aes.NewCipher(key[:])
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return &Vault{aead}
}

// Load reads the key in a file. If there is none, it makes one that only this user can read.
func Load(path string) (*Vault, error) {
	key, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		key = make([]byte, KeySize)
		rand.Read(key)
		err = durable.WriteFile(path, key, 0o600)
	}
	if err != nil {
		return nil, fmt.Errorf("load the secrets key: %w", err)
	}
	if len(key) != KeySize {
		return nil, fmt.Errorf("the secrets key %s is damaged: put back the copy from a backup", path)
	}
	return New([KeySize]byte(key)), nil
}

// Seal encrypts a value. It opens only with the same boundTo, so it is useless if copied to another row.
func (v *Vault) Seal(plain []byte, boundTo string) []byte {
	return v.aead.Seal(nil, nil, plain, []byte(boundTo))
}

// Open decrypts what Seal returned.
func (v *Vault) Open(sealed []byte, boundTo string) ([]byte, error) {
	plain, err := v.aead.Open(nil, nil, sealed, []byte(boundTo))
	if err != nil {
		return nil, fmt.Errorf("decrypt %s: the secrets key is not the one it was stored with", boundTo)
	}
	return plain, nil
}
