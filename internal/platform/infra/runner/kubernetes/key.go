package kubernetes

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ghosty/ghosty/internal/platform/infra/durable"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/kubernetes/pod"
)

// loadKey reads the key that pods know the servers by, or makes it for the first server.
func (r *Runner) loadKey() error {
	file := filepath.Join(r.Dir(), "pods.key")
	seed, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		seed = make([]byte, ed25519.SeedSize)
		rand.Read(seed)
		err = durable.WriteFile(file, seed, 0o600)
	}
	if err != nil {
		return err
	}
	if len(seed) != ed25519.SeedSize {
		return fmt.Errorf("%s is damaged: stop every server and delete it", file)
	}
	key := ed25519.NewKeyFromSeed(seed)
	r.publicKey = hex.EncodeToString(key.Public().(ed25519.PublicKey))
	r.certificate, err = pod.Certificate(key)
	return err
}

// platform tells this platform's pods from any other's in the namespace.
func (r *Runner) platform() string { return r.publicKey[:16] }
