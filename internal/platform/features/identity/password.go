package identity

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"github.com/ghosty/ghosty/api"
)

const maxPassword = 1024

// argonPrefix starts every hash, in the PHC string format. It states the costs in derive.
const argonPrefix = "$argon2id$v=19$m=19456,t=2,p=1$"

// passwordHasher hashes two passwords at a time, so that a crowd at the sign-in page cannot take the apps' memory.
type passwordHasher struct{ slots chan struct{} }

func newPasswordHasher() *passwordHasher { return &passwordHasher{make(chan struct{}, 2)} }

// hash refuses a password that is not fit to be chosen.
func (h *passwordHasher) hash(ctx context.Context, password string) (string, error) {
	if utf8.RuneCountInString(password) < api.MinPassword || len(password) > maxPassword {
		return "", api.Errorf(api.CodeInvalidInput, "A password has at least %d characters, and at most %d.", api.MinPassword, maxPassword).
			Then("A few unrelated words make a good one.")
	}
	salt := make([]byte, 16)
	rand.Read(salt)
	return h.derive(ctx, password, salt)
}

// matches takes as long for an empty hash, which nothing matches, so that the time tells nobody who has an account.
func (h *passwordHasher) matches(ctx context.Context, hash, password string) (bool, error) {
	if len(password) > maxPassword {
		return false, nil
	}
	encodedSalt, _, _ := strings.Cut(strings.TrimPrefix(hash, argonPrefix), "$")
	salt, err := base64.RawStdEncoding.DecodeString(encodedSalt)
	if err != nil {
		return false, fmt.Errorf("read password hash: %w", err)
	}
	derived, err := h.derive(ctx, password, salt)
	return err == nil && subtle.ConstantTimeCompare([]byte(derived), []byte(hash)) == 1, err
}

func (h *passwordHasher) derive(ctx context.Context, password string, salt []byte) (string, error) {
	select {
	case h.slots <- struct{}{}:
		defer func() { <-h.slots }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	// Keyboards differ in how they spell an accented letter.
	key := argon2.IDKey(norm.NFKC.Bytes([]byte(password)), salt, 2, 19456, 1, 32)
	return argonPrefix + base64.RawStdEncoding.EncodeToString(salt) + "$" + base64.RawStdEncoding.EncodeToString(key), nil
}
