package deploys

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/problem"
)

// maxNamed is how many files a message names.
const maxNamed = 5

// checkReapply stops a deploy of the live app that would put back just what a rollback took out.
// One that edits any of those files is taken for their fix, and the note names the rest.
func (s *Service) checkReapply(ctx context.Context, deploy store.Deploy) (note string, err error) {
	if deploy.Reapply || deploy.Preview != "" {
		return "", nil
	}
	current, err := s.DB.LiveBefore(ctx, deploy.AppID, store.NoBound)
	if errors.Is(err, store.ErrNotFound) || err == nil && makesRelease(current) {
		return "", nil
	} else if err != nil {
		return "", fmt.Errorf("find live deploy: %w", err)
	}
	undone, err := s.DB.NewestLiveBuild(ctx, deploy.AppID)
	if err != nil {
		return "", fmt.Errorf("find newest live build: %w", err)
	}
	rolledBack, err1 := s.changedPaths(ctx, deploy.AppID, current.Commit, undone.Commit)
	edited, err2 := s.changedPaths(ctx, deploy.AppID, undone.Commit, deploy.Commit)
	if err := cmp.Or(err1, err2); err != nil {
		return "", fmt.Errorf("compare commits: %w", err)
	}
	returning := slices.DeleteFunc(slices.Clone(rolledBack), func(path string) bool {
		_, found := slices.BinarySearch(edited, path)
		return found
	})
	// Restyling a page does not mend its code.
	code, returningCode := slices.DeleteFunc(slices.Clone(rolledBack), isCosmetic), slices.DeleteFunc(slices.Clone(returning), isCosmetic)
	switch {
	case len(returning) == 0:
		return "", nil
	case len(returning) == len(rolledBack), len(code) > 0 && len(returningCode) == len(code):
		return "", &store.Failure{Stage: store.StageQueue, Reason: store.ReasonWouldReapply, Problem: problem.Problem{
			Cause: fmt.Sprintf("The deploy %s (%q, by %s) was rolled back, and this one would bring its changes back as they were: %s.",
				undone.ID, undone.Message, undone.Email, nameFiles(returning)),
			Next: fmt.Sprintf("Fix or undo them, and deploy again: `ghosty changes %s` shows them. "+
				"Only if the person wants them live as they are, run `ghosty redeploy --reapply` (redeploy_app takes reapply).", undone.ID),
		}}
	}
	return fmt.Sprintf("This edits code that was rolled back. The rest of that code returns unchanged: %s.", nameFiles(returning)), nil
}

func isCosmetic(file string) bool {
	return slices.Contains([]string{".css", ".scss", ".sass", ".less", ".md"}, strings.ToLower(path.Ext(file)))
}

// changedPaths is sorted. It leaves out migrations, which no rollback undoes and no fix may edit.
func (s *Service) changedPaths(ctx context.Context, appID, from, to string) (paths []string, err error) {
	changes, err := s.Repos.Diff(ctx, appID, from, to)
	for _, change := range changes {
		if !slices.Contains(strings.Split(change.Path, "/"), "migrations") {
			paths = append(paths, change.Path)
		}
	}
	slices.Sort(paths)
	return paths, err
}

func nameFiles(paths []string) string {
	if len(paths) > maxNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(paths[:maxNamed], ", "), len(paths)-maxNamed)
	}
	return strings.Join(paths, ", ")
}
