// Package code binds the operations that read an app's repository.
package code

import (
	"context"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/hosts"
	"github.com/ghosty/ghosty/internal/platform/infra/repos"
	"github.com/ghosty/ghosty/internal/platform/ops"
	"github.com/ghosty/ghosty/internal/redact"
)

const (
	maxCommits = 1000
	maxPatch   = 256 << 10
)

// Redactors finds what hides an app's secrets.
type Redactors func(ctx context.Context, appID string) (*redact.Redactor, error)

type service struct {
	repos    *repos.Store
	names    hosts.Names
	redactor Redactors
}

// Bind gives the operations their handlers.
func Bind(registry *ops.Registry, repositories *repos.Store, names hosts.Names, redactor Redactors) {
	s := service{repositories, names, redactor}
	ops.Bind(registry, api.GetRepository, s.repository)
	ops.Bind(registry, api.ListCommits, s.commits)
	ops.Bind(registry, api.ListFiles, s.files)
	ops.Bind(registry, api.DownloadCode, s.download)
	ops.Bind(registry, api.GetChanges, s.changes)
}

func (s service) repository(ctx context.Context, call *ops.Call, _ api.AppRef) (api.Repository, error) {
	head, err := s.repos.Head(ctx, call.App.ID)
	return api.Repository{
		App: call.App.Name, AppID: call.App.ID, Workspace: call.Workspace.Name, WorkspaceID: call.Workspace.ID,
		GitURL: s.names.Console() + api.GitPath(call.App.ID), Head: head, Deleted: call.App.DeletedAt != 0,
	}, err
}

func (s service) commits(ctx context.Context, call *ops.Call, in api.ListCommitsInput) (api.CommitList, error) {
	commits, err := s.repos.Log(ctx, call.App.ID, in.After, maxCommits)
	if err != nil || in.After == "" {
		return api.CommitList{Commits: commits}, err
	}
	onMain, err := s.repos.OnMain(ctx, call.App.ID, in.After)
	return api.CommitList{Commits: commits, Forgotten: !onMain}, err
}

func (s service) files(ctx context.Context, call *ops.Call, in api.ListFilesInput) (api.FileList, error) {
	return s.repos.List(ctx, call.App.ID, in.Commit)
}

func (s service) download(ctx context.Context, call *ops.Call, in api.DownloadCodeInput) (api.Download, error) {
	archive, err := s.repos.Archive(ctx, call.App.ID, in.Commit, in.Paths)
	return api.Download{ContentType: "application/gzip", Body: archive}, err
}

func (s service) changes(ctx context.Context, call *ops.Call, in api.GetChangesInput) (out api.Changes, err error) {
	if in.From == "" {
		if in.From, err = s.repos.Parent(call.App.ID, in.To); err != nil {
			return out, err
		}
	}
	if out.Files, err = s.repos.Diff(ctx, call.App.ID, in.From, in.To); err != nil {
		return out, err
	}
	redactor, err := s.redactor(ctx, call.App.ID)
	if err != nil {
		return out, err
	}
	out.Patch, out.Truncated, err = s.repos.Patch(ctx, call.App.ID, in.From, in.To, maxPatch)
	out.Patch = redactor.String(out.Patch)
	return out, err
}
