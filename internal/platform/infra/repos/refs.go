package repos

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"

	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/gitobj"
)

// MainRef is the branch that deploys.
const MainRef = "refs/heads/main"

const previewRefs = "refs/previews/"

func previewRef(name string) (string, error) {
	if err := appconfig.CheckName(name); err != nil {
		return "", fmt.Errorf("name preview: %w", err)
	}
	return previewRefs + name, nil
}

// readRef returns the zero ID for a ref that does not exist.
func (r repo) readRef(name string) (gitobj.ID, error) {
	// go-git takes a ref it cannot read for a missing one, which here would start main afresh.
	if text, err := os.ReadFile(filepath.Join(r.path, name)); err == nil {
		if id, ok := gitobj.ParseID(strings.TrimSpace(string(text))); ok && !id.IsZero() {
			return id, nil
		}
		return gitobj.ID{}, fmt.Errorf("read %s of %s: the file is damaged", name, r.path)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return gitobj.ID{}, fmt.Errorf("read ref: %w", err)
	}
	packed, err := dotgit.New(osfs.New(r.path)).Ref(plumbing.ReferenceName(name))
	if errors.Is(err, plumbing.ErrReferenceNotFound) {
		return gitobj.ID{}, nil
	} else if err != nil {
		return gitobj.ID{}, fmt.Errorf("read ref: %w", err)
	}
	return packed.Hash(), nil
}

// RemovePreview forgets a preview's ref. Its commits stay readable until Prune.
func (s *Store) RemovePreview(ctx context.Context, appID, name string) error {
	r := s.repo(appID)
	ref, err := previewRef(name)
	if err != nil {
		return err
	}
	if id, err := r.readRef(ref); err != nil || id.IsZero() {
		return err
	}
	ctx, unlock, err := r.locks.Lock(ctx, r.lockName("refs"))
	if err != nil {
		return err
	}
	defer unlock()
	return run(r.command(ctx, "update-ref", "-d", ref))
}
