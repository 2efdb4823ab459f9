package backup

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/redact"
)

const (
	settingsBinding = "backup settings"
	// shortestPassphrase matters, since whoever holds a backup can guess without limit.
	shortestPassphrase = 16
)

// settings are a destination with its credentials, as chosen in the console.
type settings api.SetBackupDestinationInput

// settings returns those in force. Without a destination they are zero.
func (s *Service) settings(state State) (chosen settings, err error) {
	if s.Fixed != nil || state.Sealed == nil {
		chosen.To = s.To
		return chosen, nil
	}
	plain, err := s.Vault.Open(state.Sealed, settingsBinding)
	if err != nil {
		return chosen, api.Errorf(CodeFailed, "The saved destination was encrypted with another secrets key.").Then("Choose it again.")
	}
	err = json.Unmarshal(plain, &chosen)
	return chosen, err
}

func (s *Service) current(state State) (settings, Storage, error) {
	chosen, err := s.settings(state)
	if err == nil && chosen.To == "" {
		err = api.Errorf(api.CodeInvalidInput, "Backups have no destination yet.").Then("Choose one first.")
	}
	if err != nil {
		return chosen, Storage{}, err
	}
	storage, err := s.open(chosen)
	return chosen, storage, err
}

func (s *Service) open(chosen settings) (storage Storage, err error) {
	if storage = (Storage{s.Fixed, s.Recipients}); !s.usesOperatorsKey(chosen) {
		if storage.Recipients, err = Recipients(strings.Fields(chosen.Recipient), chosen.Passphrase); err != nil {
			return storage, invalid("A backup holds every secret, so it needs a passphrase or an age public key.",
				"Give a passphrase, or the key that starts with age1, which age-keygen prints.")
		}
	}
	switch {
	case s.Fixed != nil:
	case !chosen.isBucket():
		storage.Destination = Folder(chosen.To)
	default:
		storage.Destination, err = OpenBucket(chosen.To, func(name string) string {
			return map[string]string{
				"AWS_ENDPOINT_URL": chosen.Endpoint, "AWS_REGION": chosen.Region,
				"AWS_ACCESS_KEY_ID": chosen.AccessKeyID, "AWS_SECRET_ACCESS_KEY": chosen.SecretAccessKey,
			}[name]
		})
		if err != nil {
			return storage, invalid("A bucket needs its name, an access key ID and a secret access key.", "Give all three, with the name as s3://BUCKET/FOLDER.")
		}
	}
	return storage, nil
}

// usesOperatorsKey is false once a key was chosen in the console, so that a variable set later never replaces it unnoticed.
func (s *Service) usesOperatorsKey(chosen settings) bool {
	return len(s.Recipients) > 0 && chosen.Passphrase+chosen.Recipient == ""
}

func (c settings) isBucket() bool { return strings.HasPrefix(c.To, "s3://") }

// check tidies what an administrator typed, and fills in the stored credentials that they left out.
func (s *Service) check(in, stored settings) (settings, error) {
	for _, field := range []*string{&in.To, &in.Endpoint, &in.Region, &in.Recipient, &in.AccessKeyID, &in.SecretAccessKey} {
		*field = strings.TrimSpace(*field)
	}
	in.Endpoint = strings.TrimRight(in.Endpoint, "/")
	endpoint, err := url.Parse(in.Endpoint)
	switch {
	case !in.isBucket() && !filepath.IsAbs(in.To):
		return in, invalid("That is neither a folder on the server nor a bucket.", "Give a whole path such as /mnt/backups, or s3://BUCKET/FOLDER.")
	case !in.isBucket() && leadsInto(filepath.Dir(s.StateFile), in.To):
		return in, invalid("That is inside the server's data folder, so its backups would be lost with the data.", "Choose a folder on another disk, or a bucket.")
	case in.Endpoint != "" && (err != nil || endpoint.Scheme != "https" && endpoint.Scheme != "http" || endpoint.Host == "" || endpoint.User != nil):
		return in, invalid("The endpoint is not a plain web address.", "Give one such as https://s3.example.com, or leave it empty for Amazon S3.")
	case s.usesOperatorsKey(stored) && in.Passphrase+in.Recipient != "":
		return in, invalid("This server encrypts backups with the key that it was started with.", "Leave the passphrase and the public key empty.")
	case in.Passphrase != "" && in.Recipient != "":
		return in, invalid("A backup is encrypted with a passphrase or to a public key, not both.", "Leave one of them empty.")
	case in.Passphrase != "" && utf8.RuneCountInString(in.Passphrase) < shortestPassphrase:
		return in, invalid("That passphrase is too short to protect every secret on this server.", "Use 16 characters or more, such as four or five words.")
	}
	if !in.isBucket() {
		in.Endpoint, in.Region, in.AccessKeyID, in.SecretAccessKey = "", "", "", ""
	} else if in.AccessKeyID+in.SecretAccessKey == "" && in.Endpoint == stored.Endpoint { // A stored key never goes to another host.
		in.AccessKeyID, in.SecretAccessKey = stored.AccessKeyID, stored.SecretAccessKey
	}
	if in.Passphrase+in.Recipient == "" {
		in.Passphrase = stored.Passphrase
	}
	return in, nil
}

// leadsInto reports whether a path, which need not exist, is a folder or leads into it.
func leadsInto(folder, path string) bool {
	wanted, err := os.Stat(folder)
	for path = filepath.Clean(path); err == nil; path = filepath.Dir(path) {
		if resolved, missing := filepath.EvalSymlinks(path); missing == nil {
			path = resolved
		}
		if info, missing := os.Stat(path); missing == nil && os.SameFile(info, wanted) {
			return true
		} else if path == filepath.Dir(path) {
			break
		}
	}
	return false
}

func (c settings) test(ctx context.Context, storage Storage) error {
	err := c.hideCredentials(storage.test(ctx))
	switch {
	case err == nil:
		return nil
	case c.isBucket():
		return api.Errorf(CodeFailed, "The bucket did not pass the test: %.500s.", err).
			Then("Check its name, endpoint and region, and that the key may list, put and delete there.")
	}
	return api.Errorf(CodeFailed, "The folder did not pass the test: %.500s.", err).Then("Check that it is mounted, and that the server's user may write to it.")
}

// hideCredentials is for a bucket's errors, which may quote the key.
func (c settings) hideCredentials(err error) error {
	if err == nil {
		return nil
	}
	if hidden := redact.New([]string{c.AccessKeyID, c.SecretAccessKey}).String(err.Error()); hidden != err.Error() {
		return errors.New(hidden)
	}
	return err
}

func invalid(cause, next string) error {
	return api.Errorf(api.CodeInvalidInput, "%s", cause).Then("%s", next)
}
