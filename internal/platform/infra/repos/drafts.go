package repos

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/gitobj"
)

// draftRefs are hidden as previews' refs are.
const draftRefs = previewRefs + "draft--"

// Draft is a person's working copy: one commit on a hidden ref, whose parent is the commit of main that it builds on.
// The zero value has no files and no base.
type Draft struct {
	Commit, Tree, Base string
	// Note is the commit's message, which only the draft's keeper reads.
	Note string
}

// Draft returns the zero Draft for a person who has none.
func (s *Store) Draft(appID, personID string) (Draft, error) {
	r := s.repo(appID)
	id, err := r.readRef(draftRefs + personID)
	if err != nil || id.IsZero() {
		return Draft{}, err
	}
	commit, err := readObjects(r.path).commit(id)
	return Draft{id.String(), commit.Tree.String(), gitobj.FormatID(firstParent(commit)), strings.TrimSpace(commit.Message)}, err
}

// Edit is what becomes of one path. The zero value deletes it.
type Edit struct {
	gitobj.File
	// Content is nil if the repository has the file already.
	Content []byte
}

// Write is the edit that gives a path some content.
func Write(mode filemode.FileMode, content []byte) Edit {
	return Edit{gitobj.File{Mode: mode, ID: gitobj.BlobID(content)}, append([]byte{}, content...)}
}

// DraftChange makes a draft of the files of the commit From, with some edits.
type DraftChange struct {
	From, Base, Note string
	Edits            map[string]Edit
}

// SaveDraft replaces a person's draft durably, if it is within the limits on code. It costs only the folders above the edits.
func (s *Store) SaveDraft(ctx context.Context, appID, personID string, change DraftChange) (Draft, error) {
	r := s.repo(appID)
	stored, made := readObjects(r.path), map[gitobj.ID]gitobj.Object{}
	from, err := stored.named(change.From)
	if err != nil {
		return Draft{}, err
	}
	tree := from.Tree
	var pack bytes.Buffer
	if len(change.Edits) > 0 || tree.IsZero() {
		if tree, _, err = stored.editTree("", from.Tree, change.Edits, made); err != nil {
			return Draft{}, err
		}
		if err := gitobj.WritePack(&pack, slices.Collect(maps.Values(made))); err != nil {
			return Draft{}, err
		}
	}
	u, err := r.receive(ctx, &pack)
	if err != nil {
		return Draft{}, err
	}
	defer u.Close()
	if err := u.checkTree(ctx, tree); err != nil {
		return Draft{}, err
	}
	commit := gitobj.Commit{Tree: tree, AuthorName: "Draft", AuthorEmail: personID, Time: time.Now(), Message: change.Note}
	if base, _ := gitobj.ParseID(change.Base); !base.IsZero() {
		commit.Parents = []gitobj.ID{base}
	}
	id, err := u.addCommit(commit.Encode())
	if err == nil {
		err = u.lock(ctx)
	}
	if err == nil {
		err = u.admit(draftRefs+personID, id)
	}
	if err != nil {
		return Draft{}, fmt.Errorf("save draft: %w", err)
	}
	return Draft{id.String(), tree.String(), change.Base, change.Note}, nil
}

// editTree returns a tree after edits to paths inside it, and how many entries it has. It adds the new objects to made.
func (o *objects) editTree(prefix string, id gitobj.ID, edits map[string]Edit, made map[gitobj.ID]gitobj.Object) (gitobj.ID, int, error) {
	before, err := o.tree(id)
	if err != nil {
		return id, 0, err
	}
	entries, inner := make(map[string]gitobj.File, len(before)), map[string]map[string]Edit{}
	for _, entry := range before {
		entries[entry.Name] = entry.File
	}
	// Deletions go first, to clear the way for a folder in a file's place, or the reverse.
	for path, edit := range edits {
		if name, rest, deeper := strings.Cut(path, "/"); deeper {
			if inner[name] == nil {
				inner[name] = map[string]Edit{}
			}
			inner[name][rest] = edit
		} else if !edit.Exists() {
			delete(entries, name)
		}
	}
	for name, edits := range inner {
		if entries[name].Exists() && !entries[name].IsDir() {
			return id, 0, fileAndFolder(prefix + name)
		}
		folder, size, err := o.editTree(prefix+name+"/", entries[name].ID, edits, made)
		if err != nil {
			return id, 0, err
		}
		if entries[name] = (gitobj.File{Mode: filemode.Dir, ID: folder}); size == 0 {
			delete(entries, name)
		}
	}
	for name, edit := range edits {
		if strings.Contains(name, "/") || !edit.Exists() {
			continue
		}
		if entries[name].IsDir() {
			return id, 0, fileAndFolder(prefix + name)
		}
		if entries[name] = edit.File; edit.Content != nil {
			made[edit.ID] = gitobj.Literal(plumbing.BlobObject, edit.Content)
		}
	}
	id, data := gitobj.EncodeTree(entries)
	made[id] = gitobj.Literal(plumbing.TreeObject, data)
	return id, len(entries), nil
}

func fileAndFolder(path string) error {
	return api.Errorf(api.CodeConflict, "%q would be both a file and a directory, so nothing was changed.", path).Then("Delete it first, or use another name.")
}
