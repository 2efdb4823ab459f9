package backup

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"strings"

	"filippo.io/age"
	"github.com/klauspost/compress/zstd"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/datadir"
)

// The failures of backing up and restoring.
const (
	CodeNoKey      api.Code = "BACKUP_KEY_MISSING"
	CodeWrongKey   api.Code = "BACKUP_KEY_WRONG"
	CodeNotEmpty            = datadir.CodeNotEmpty
	CodeUnusable   api.Code = "BACKUP_UNUSABLE"
	CodeFailed     api.Code = "BACKUP_FAILED"
	CodeIncomplete api.Code = "BACKUP_INCOMPLETE"
)

// PassphraseVariable is never a flag, which other users of a machine could read.
const PassphraseVariable = "GHOSTY_BACKUP_PASSPHRASE"

// Passphrase reads it, without the line ending that a file of settings may have left on it.
func Passphrase() string { return strings.TrimRight(os.Getenv(PassphraseVariable), "\r\n") }

// Recipients returns whom to encrypt to: the age public keys if there are any, or else whoever knows the passphrase.
func Recipients(publicKeys []string, passphrase string) ([]age.Recipient, error) {
	if len(publicKeys) > 0 {
		recipients, err := age.ParseRecipients(strings.NewReader(strings.Join(strings.Fields(strings.Join(publicKeys, " ")), "\n")))
		if err != nil {
			// The parser's error could quote a private key that was given by mistake.
			return nil, api.Errorf(CodeNoKey, "--backup-recipient is not an age public key.").Then("Give the key that starts with age1, which age-keygen prints.")
		}
		return recipients, nil
	}
	recipient, err := age.NewScryptRecipient(passphrase)
	if err != nil {
		return nil, api.Errorf(CodeNoKey, "A backup holds every secret, so it is always encrypted, and there is nothing to encrypt it with.").
			Then("Set %s, or give an age public key with --backup-recipient.", PassphraseVariable)
	}
	return []age.Recipient{recipient}, nil
}

// Identities returns what may open a backup: the private keys in a file if one is named, or else the passphrase.
func Identities(keyFile, passphrase string) ([]age.Identity, error) {
	if keyFile == "" {
		identity, err := age.NewScryptIdentity(passphrase)
		if err != nil {
			return nil, api.Errorf(CodeNoKey, "The backup is encrypted.").Then("Set %s, or name the file of its age private key with --identity.", PassphraseVariable)
		}
		return []age.Identity{identity}, nil
	}
	text, err := os.ReadFile(keyFile)
	if err != nil {
		return nil, api.Errorf(CodeNoKey, "The file of --identity cannot be read: %v.", errors.Unwrap(err)).Then("Name the file that age-keygen wrote.")
	}
	identities, err := age.ParseIdentities(bytes.NewReader(bytes.TrimPrefix(text, []byte("\ufeff"))))
	if err != nil {
		return nil, api.Errorf(CodeNoKey, "%s holds no age private key.", keyFile).Then("Name the file that age-keygen wrote.")
	}
	return identities, nil
}

// Seal compresses and encrypts what write writes.
func Seal(w io.Writer, recipients []age.Recipient, write func(archive io.Writer) error) error {
	encrypted, err := age.Encrypt(w, recipients...)
	if err != nil {
		return err
	}
	// One core is enough, and leaves the others to apps.
	compressed, err := zstd.NewWriter(encrypted, zstd.WithEncoderConcurrency(1))
	if err != nil {
		return err
	}
	return cmp.Or(write(compressed), compressed.Close(), encrypted.Close())
}

// LooksSealed reports whether a file starts as a backup does.
func LooksSealed(file io.Reader) bool {
	const start = "age-encryption.org/"
	text, _ := bufio.NewReader(file).Peek(len(start))
	return string(text) == start
}

// Unseal is the reverse of Seal. Nothing that read is given has been changed since it was sealed.
func Unseal(r io.Reader, identities []age.Identity, read func(archive io.Reader) error) error {
	decrypted, err := age.Decrypt(r, identities...)
	if _, ok := errors.AsType[*age.NoIdentityMatchError](err); ok {
		return api.Errorf(CodeWrongKey, "That passphrase or key does not open this backup.").
			Then("Use the one that it was made with: %s, or --identity for an age key.", PassphraseVariable)
	} else if err != nil {
		return err
	}
	archive, err := zstd.NewReader(decrypted, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer archive.Close()
	return read(archive)
}
