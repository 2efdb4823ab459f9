package repos

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/gitobj"
)

// Change is a version of an app's code to record.
type Change struct {
	api.Source
	// Pack holds the objects that the repository lacks. It is not trusted, and may be nil.
	Pack io.Reader

	AuthorName, AuthorEmail string
	Message                 string
	// Preview names the preview that gets the commit, in place of main.
	Preview string
	// FromCI lets a change with no Base follow its author's own commit: a CI job starts from a fresh folder each time.
	FromCI bool

	// Check may refuse the files before anything is recorded. It may be nil.
	Check func(fs.FS) error
	// Accept runs under the app's lock once the commit is durable, even an Unchanged one, so calls come in commit order.
	// If it fails the commit stays. It may be nil.
	Accept func(Commit) error
}

// Commit is the commit that holds a change's files.
type Commit struct {
	ID string
	// Object is the commit as git stores it.
	Object []byte
	// Unchanged says that the branch already had these files, so no commit was made.
	Unchanged bool
}

// proposal is a change with its ids read.
type proposal struct {
	Change
	ref                string
	tree, base, parent gitobj.ID
}

func propose(change Change) (p proposal, err error) {
	p = proposal{Change: change, ref: MainRef}
	for id, text := range map[*gitobj.ID]string{&p.tree: change.Tree, &p.base: change.Base, &p.parent: change.Parent} {
		var ok bool
		if *id, ok = gitobj.ParseID(text); !ok || id == &p.tree && id.IsZero() {
			return p, api.Errorf(api.CodeInvalidInput, "The tree, base or parent is not a git id.").Then("Give all 40 characters of each.")
		}
	}
	if p.parent == p.base || change.Preview != "" {
		p.parent = gitobj.ID{}
	}
	if change.Preview != "" {
		p.ref, err = previewRef(change.Preview)
	}
	return p, err
}

// Save records a change as a commit, on main or on a preview's ref.
// It fails with FOLDER_BEHIND if that would drop work on main that the sender has not seen.
func (s *Store) Save(ctx context.Context, appID string, change Change) (Commit, error) {
	r := s.repo(appID)
	p, err := propose(change)
	if err != nil {
		return Commit{}, err
	}
	// Being behind is the cause to report, so it is looked for before the pack or the files can fail.
	if _, _, err := r.tipFor(p, readObjects(r.path)); err != nil {
		if change.Pack != nil {
			io.CopyN(io.Discard, change.Pack, s.limits.upload) // A sender that is still writing would miss the answer.
		}
		return Commit{}, err
	}

	u, err := r.receive(ctx, change.Pack)
	if err != nil {
		return Commit{}, err
	}
	defer u.discard()
	if err := u.checkTree(ctx, p.tree, change.Check); err != nil {
		return Commit{}, err
	}
	unlock, err := r.lock(ctx)
	if err != nil {
		return Commit{}, err
	}
	defer unlock()
	commit, err := u.commit(ctx, p)
	if err == nil && change.Accept != nil {
		err = change.Accept(commit)
	}
	return commit, err
}

// tipFor returns the commit at the end of the proposal's ref, or FOLDER_BEHIND.
func (r repo) tipFor(p proposal, objects *objects) (id gitobj.ID, tip gitobj.Commit, err error) {
	if id, err = r.readRef(p.ref); err != nil {
		return id, tip, err
	}
	if tip, err = objects.commit(id); err != nil {
		return id, tip, err
	}
	switch {
	case p.Preview != "", id.IsZero(), id == p.base:
	case tip.Tree == p.tree && p.parent.IsZero():
	case p.FromCI && p.base.IsZero() && strings.EqualFold(tip.AuthorEmail, p.AuthorEmail):
	default:
		err = behind(tip)
	}
	return id, tip, err
}

func behind(tip gitobj.Commit) error {
	return api.Errorf(api.CodeFolderBehind, "This folder is behind: %.100s shipped changes that it does not have (%.100q). Nothing was deployed.", tip.AuthorEmail, tip.Subject()).
		Then("Run `ghosty pull` (or call the pull_app tool) to merge them with your edits, then deploy again.")
}

// commit records the proposal. The caller holds the lock.
func (u *upload) commit(ctx context.Context, p proposal) (Commit, error) {
	tipID, tip, err := u.tipFor(p, u.objects)
	if err != nil {
		return Commit{}, err
	}
	id, last := tipID, tip
	switch {
	case !p.parent.IsZero():
		if descends, err := u.checkHistory(ctx, tipID, p.parent); err != nil {
			return Commit{}, err
		} else if !descends {
			return Commit{}, behind(tip)
		}
		id = p.parent
		last, err = u.objects.commit(id)
	case p.Preview != "" && tip.Tree != p.tree:
		// A preview follows the commit that its folder started from, so that its changes are those to main.
		id = p.base
		if last, err = u.objects.commit(id); isMissing(err) {
			id, err = gitobj.ID{}, nil
		}
	}
	if err != nil {
		return Commit{}, err
	}

	var object []byte
	if last.Tree == p.tree {
		object, err = u.objects.read(plumbing.CommitObject, id)
	} else {
		object = p.commitAfter(id).Encode()
		id, err = u.addCommit(object)
	}
	if err == nil && id != tipID {
		err = u.admit(p.ref, id)
	}
	if err != nil {
		return Commit{}, fmt.Errorf("save commit: %w", err)
	}
	return Commit{ID: id.String(), Object: object, Unchanged: id == tipID}, nil
}

func (p proposal) commitAfter(parent gitobj.ID) gitobj.Commit {
	commit := gitobj.Commit{
		Tree: p.tree, AuthorName: cmp.Or(strings.TrimSpace(p.AuthorName), p.AuthorEmail), AuthorEmail: p.AuthorEmail,
		Time: time.Now(), Message: cmp.Or(strings.TrimSpace(p.Message), "Deploy"),
	}
	if !parent.IsZero() {
		commit.Parents = []gitobj.ID{parent}
	}
	return commit
}

// SaveFiles is Save for a small set of files that the server holds, such as a template. It fills in Tree and Pack.
func (s *Store) SaveFiles(ctx context.Context, appID string, source fs.FS, change Change) (Commit, error) {
	files, contents := gitobj.Files{}, map[gitobj.ID]gitobj.Object{}
	err := fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, err := contentOf(source, path, info.Mode())
		files[path] = gitobj.File{Mode: gitobj.ModeOf(info.Mode()), ID: gitobj.BlobID(content)}
		contents[files[path].ID] = gitobj.Literal(plumbing.BlobObject, content)
		return err
	})
	if err != nil {
		return Commit{}, fmt.Errorf("read files to save: %w", err)
	}
	root, trees := files.Trees()
	for id, tree := range trees {
		contents[id] = gitobj.Literal(plumbing.TreeObject, tree)
	}
	var pack bytes.Buffer
	if err := gitobj.WritePack(&pack, slices.Collect(maps.Values(contents))); err != nil {
		return Commit{}, fmt.Errorf("pack files to save: %w", err)
	}
	change.Tree, change.Pack = root.String(), &pack
	return s.Save(ctx, appID, change)
}

// contentOf returns a file's bytes or a link's target.
func contentOf(files fs.FS, path string, mode fs.FileMode) ([]byte, error) {
	if mode&fs.ModeSymlink == 0 {
		return fs.ReadFile(files, path)
	}
	target, err := fs.ReadLink(files, path)
	return []byte(target), err
}
