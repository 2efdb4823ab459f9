package repos

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/gitobj"
)

// Push is what a git push asks for.
type Push struct {
	Updates []api.RefUpdate
	// Pack is not trusted, and may be nil.
	Pack io.Reader
	// Check may refuse the files that main would get. It may be nil.
	Check func(fs.FS) error
	// Accept runs under the app's lock if main moved, once that is durable.
	Accept func(commit string) error
}

// maxUpdates bounds the refs of one push.
const maxUpdates = 1000

// Push updates branches and tags, with the limits of Save. If it refuses one update it makes none.
func (s *Store) Push(ctx context.Context, appID string, push Push) error {
	if len(push.Updates) > maxUpdates {
		return api.Errorf(api.CodeTooLarge, "The push has more than %d branches and tags.", maxUpdates).Then("Push fewer at a time.")
	}
	u, err := s.repo(appID).receive(ctx, push.Pack)
	if err != nil {
		return err
	}
	defer u.discard()
	unlock, err := u.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	head, err := u.readRef(MainRef)
	if err != nil {
		return err
	}

	newHead := head
	var others strings.Builder
	for _, update := range push.Updates {
		old, oldOK := gitobj.ParseID(update.Old)
		new, newOK := gitobj.ParseID(update.New)
		switch {
		case !oldOK || !newOK:
			err = api.Errorf(api.CodeInvalidInput, "The push names something that is not a git id.").Then("Give all 40 characters of each.")
		case update.Ref == MainRef:
			newHead, err = new, u.checkMain(ctx, head, old, new, push.Check)
		default:
			err = u.checkOther(ctx, update.Ref, head, new)
			fmt.Fprintf(&others, "update %s %s %s\n", update.Ref, new, old)
		}
		if err != nil {
			return err
		}
	}

	if others.Len() > 0 {
		if err := u.updateOthers(ctx, others.String()); err != nil {
			return err
		}
	}
	if newHead == head {
		return nil
	}
	if err := u.admit(MainRef, newHead); err != nil {
		return fmt.Errorf("save push: %w", err)
	}
	return push.Accept(newHead.String())
}

func (u *upload) checkMain(ctx context.Context, head, old, new gitobj.ID, check func(fs.FS) error) error {
	if new.IsZero() {
		return api.Errorf(api.CodeNoAccess, "The branch main cannot be deleted.").Then("To take the app down, use `ghosty delete`.")
	}
	descends, err := u.checkHistory(ctx, head, new)
	if err != nil {
		return err
	}
	if !descends || old != head {
		return api.Errorf(api.CodeFolderBehind, "The history of main cannot be rewritten, and this push lacks some of it.").
			Then("Run `git pull`, then push again. To undo a change, use `git revert` or `ghosty rollback`.")
	}
	commit, err := u.objects.commit(new)
	if err != nil {
		return err
	}
	return u.checkTree(ctx, commit.Tree, check)
}

func (u *upload) checkOther(ctx context.Context, ref string, head, new gitobj.ID) error {
	name := plumbing.ReferenceName(ref)
	// On a disk that ignores letter case, another spelling of main would be main.
	shadowsMain := strings.HasPrefix(strings.ToLower(ref)+"/", MainRef+"/")
	if name.Validate() != nil || !name.IsBranch() && !name.IsTag() || shadowsMain {
		return api.Errorf(api.CodeNoAccess, "%.200q cannot be pushed.", ref).Then("Push a branch or a tag. Make a preview with `ghosty preview`.")
	}
	if new.IsZero() {
		return nil
	}
	peeled, err := output(u.command(ctx, "rev-parse", "--quiet", "--verify", new.String()+"^{commit}"))
	if err != nil {
		return api.Errorf(api.CodeInvalidInput, "%.200q does not point to a commit.", ref).Then("Push only branches, and tags of commits.")
	}
	_, err = u.checkHistory(ctx, head, plumbing.NewHash(strings.TrimSpace(peeled)))
	return err
}

// updateOthers leaves every ref but main to git, which knows how their names may clash and changes all or none.
func (u *upload) updateOthers(ctx context.Context, script string) error {
	if err := u.admit("", gitobj.ID{}); err != nil {
		return fmt.Errorf("save push: %w", err)
	}
	cmd := u.repo.command(context.WithoutCancel(ctx), "-c", "core.fsync=reference", "update-ref", "--stdin")
	cmd.Stdin = strings.NewReader(script)
	err := run(cmd)
	if err != nil && strings.Contains(err.Error(), "cannot lock ref") {
		return api.Errorf(api.CodeFolderBehind, "A branch or tag changed during the push, or its name clashes with another's.").
			Then("Run `git fetch`, then push again.")
	}
	return err
}
