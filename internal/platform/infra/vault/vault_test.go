package vault_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/ghosty/ghosty/internal/platform/infra/vault"
)

func TestValueOpensOnlyWithItsKeyAndRow(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	first, err := vault.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	sealed := first.Seal([]byte("hunter2"), "app/name")
	if bytes.Contains(sealed, []byte("hunter2")) {
		t.Fatal("the sealed value is readable")
	}
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 {
		t.Errorf("the key file has mode %v", info.Mode())
	}

	again, _ := vault.Load(path)
	if plain, err := again.Open(sealed, "app/name"); string(plain) != "hunter2" {
		t.Errorf("after loading the key again: %q, %v", plain, err)
	}
	if _, err := again.Open(sealed, "other/name"); err == nil {
		t.Error("it opened for another row")
	}
	if _, err := vault.New([vault.KeySize]byte{}).Open(sealed, "app/name"); err == nil {
		t.Error("it opened with another key")
	}
}
