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

// Receive takes in a change for main or for a preview's ref.
// It fails with FOLDER_BEHIND if the change would drop work on main that the sender has not seen.
func (s *Store) Receive(ctx context.Context, appID string, change Change) (*Incoming, error) {
	r := s.repo(appID)
	p, err := propose(change)
	if err != nil {
		return nil, err
	}
	// Being behind is the cause to report, so it is looked for before the pack or the files can fail.
	if _, _, err := r.tipFor(p, readObjects(r.path)); err != nil {
		if change.Pack != nil {
			io.CopyN(io.Discard, change.Pack, s.limits.upload) // A sender that is still writing would miss the answer.
		}
		return nil, err
	}
	u, err := r.receive(ctx, change.Pack)
	if err != nil {
		return nil, err
	}
	if err := u.checkTree(ctx, p.tree); err != nil {
		u.Close()
		return nil, err
	}
	return &Incoming{u, p}, nil
}

// Incoming is a change that is within the limits, and not yet recorded. The caller must close it.
type Incoming struct {
	*upload
	proposal proposal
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

// Commit records the change durably. The repository stays locked until Close, so what callers do next is in commit order.
func (in *Incoming) Commit(ctx context.Context) (Commit, error) {
	u, p := in.upload, in.proposal
	if err := u.lock(ctx); err != nil {
		return Commit{}, err
	}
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

// Pack makes the upload for a small set of files that the server holds, such as a template.
func Pack(source fs.FS) (tree string, upload io.Reader, err error) {
	files, contents := gitobj.Files{}, map[gitobj.ID]gitobj.Object{}
	err = fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, err error) error {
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
		return "", nil, fmt.Errorf("read files to pack: %w", err)
	}
	root, trees := files.Trees()
	for id, tree := range trees {
		contents[id] = gitobj.Literal(plumbing.TreeObject, tree)
	}
	var pack bytes.Buffer
	return root.String(), &pack, gitobj.WritePack(&pack, slices.Collect(maps.Values(contents)))
}

// contentOf returns a file's bytes or a link's target.
func contentOf(files fs.FS, path string, mode fs.FileMode) ([]byte, error) {
	if mode&fs.ModeSymlink == 0 {
		return fs.ReadFile(files, path)
	}
	target, err := fs.ReadLink(files, path)
	return []byte(target), err
}
