package repos

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/gitobj"
)

// Push is a git push that is within the limits, and not yet recorded. It holds the repository's lock until Close.
type Push struct {
	*upload
	head, newHead gitobj.ID
	// others is the input of update-ref for every ref but main.
	others strings.Builder
}

// maxUpdates bounds the refs of one push.
const maxUpdates = 1000

// ReceivePush takes in updates of branches and tags, and an untrusted pack that may be nil. If it refuses one it refuses all.
func (s *Store) ReceivePush(ctx context.Context, appID string, updates []api.RefUpdate, pack io.Reader) (*Push, error) {
	if len(updates) > maxUpdates {
		return nil, api.Errorf(api.CodeTooLarge, "The push has more than %d branches and tags.", maxUpdates).Then("Push fewer at a time.")
	}
	u, err := s.repo(appID).receive(ctx, pack)
	if err != nil {
		return nil, err
	}
	p := &Push{upload: u}
	if err := p.check(ctx, updates); err != nil {
		u.Close()
		return nil, err
	}
	return p, nil
}

func (p *Push) check(ctx context.Context, updates []api.RefUpdate) (err error) {
	if err := p.lock(ctx); err != nil {
		return err
	}
	p.head, err = p.readRef(MainRef)
	p.newHead = p.head
	for _, update := range updates {
		old, oldOK := gitobj.ParseID(update.Old)
		new, newOK := gitobj.ParseID(update.New)
		switch {
		case err != nil:
			return err
		case !oldOK || !newOK:
			err = api.Errorf(api.CodeInvalidInput, "The push names something that is not a git id.").Then("Give all 40 characters of each.")
		case update.Ref == MainRef:
			p.newHead, err = new, p.checkMain(ctx, p.head, old, new)
		default:
			err = p.checkOther(ctx, update.Ref, p.head, new)
			fmt.Fprintf(&p.others, "update %s %s %s\n", update.Ref, new, old)
		}
	}
	return err
}

// Commit records the push durably, and returns main's new commit, or "" if main has not moved.
func (p *Push) Commit(ctx context.Context) (string, error) {
	if err := p.updateOthers(ctx, p.others.String()); err != nil || p.newHead == p.head {
		return "", err
	}
	if err := p.admit(MainRef, p.newHead); err != nil {
		return "", fmt.Errorf("save push: %w", err)
	}
	return p.newHead.String(), nil
}

func (u *upload) checkMain(ctx context.Context, head, old, new gitobj.ID) error {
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
	return u.checkTree(ctx, commit.Tree)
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
	if script == "" {
		return nil
	}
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
