package repos

import (
	"context"
	"os/exec"
	"strconv"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/gitobj"
)

// Message returns the first line of a commit's message.
func (s *Store) Message(appID, commit string) (string, error) {
	found, err := readObjects(s.repo(appID).path).named(commit)
	return found.Subject(), err
}

// Parent returns the commit before one, or "" for the first.
func (s *Store) Parent(appID, commit string) (string, error) {
	found, err := readObjects(s.repo(appID).path).named(commit)
	return gitobj.FormatID(firstParent(found)), err
}

func firstParent(commit gitobj.Commit) gitobj.ID {
	if len(commit.Parents) == 0 {
		return gitobj.ID{}
	}
	return commit.Parents[0]
}

// Log lists main's commits from the newest, through merges too, and stops at the commit after or at the limit.
func (s *Store) Log(ctx context.Context, appID, after string, limit int) ([]api.Commit, error) {
	r := s.repo(appID)
	head, err := r.readRef(MainRef)
	if err != nil {
		return nil, err
	}
	objects := readObjects(r.path)
	commits := []api.Commit{}
	known, _ := gitobj.ParseID(after)
	if _, err := objects.commit(known); isMissing(err) {
		known = gitobj.ID{}
	}
	if head == known || head.IsZero() {
		return commits, nil
	}
	ids, err := commitsBetween(r.command(ctx, "rev-list", "--topo-order", "--max-count="+strconv.Itoa(limit)), known, head)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		commit, err := objects.commit(id)
		if err != nil {
			return nil, err
		}
		commits = append(commits, api.Commit{
			ID: id.String(), Tree: commit.Tree.String(), Author: commit.AuthorEmail, Subject: commit.Subject(), Time: commit.Time,
		})
	}
	return commits, nil
}

// OnMain reports whether a commit is part of main's history.
func (s *Store) OnMain(ctx context.Context, appID, commit string) (bool, error) {
	r := s.repo(appID)
	head, err := r.readRef(MainRef)
	id, _ := gitobj.ParseID(commit)
	if err != nil || id.IsZero() {
		return false, err
	}
	if id == head {
		return true, nil
	}
	if _, err := readObjects(r.path).commit(id); isMissing(err) {
		return false, nil
	}
	beyondMain, err := commitsBetween(r.command(ctx, "rev-list", "--max-count=1"), head, id)
	return len(beyondMain) == 0, err
}

// commitsBetween finishes a rev-list command and runs it, for the commits that to has and from lacks.
func commitsBetween(revList *exec.Cmd, from, to gitobj.ID) ([]gitobj.ID, error) {
	revList.Args = append(revList.Args, to.String())
	if !from.IsZero() {
		revList.Args = append(revList.Args, "^"+from.String())
	}
	text, err := output(revList)
	var ids []gitobj.ID
	for line := range strings.FieldsSeq(text) {
		id, _ := gitobj.ParseID(line)
		ids = append(ids, id)
	}
	return ids, err
}
