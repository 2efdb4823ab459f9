// Package code binds the operations that read an app's repository.
package code

import (
	"context"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/gitobj"
	"github.com/ghosty/ghosty/internal/platform/infra/hosts"
	"github.com/ghosty/ghosty/internal/platform/infra/repos"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

const (
	maxCommits = 1000
	maxPatch   = 256 << 10
)

type service struct {
	repos *repos.Store
	names hosts.Names
}

// Bind gives the operations their handlers.
func Bind(registry *ops.Registry, repositories *repos.Store, names hosts.Names) {
	s := service{repositories, names}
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

// version returns a commit's files. An empty name stands for main's latest, and an app never shipped has no files.
func (s service) version(ctx context.Context, call *ops.Call, name string) (commit string, files gitobj.Files, err error) {
	if commit = name; commit == "" {
		if commit, err = s.repos.Head(ctx, call.App.ID); err != nil {
			return "", nil, err
		}
	}
	files, err = s.repos.Files(ctx, call.App.ID, commit)
	return commit, files, err
}

func (s service) files(ctx context.Context, call *ops.Call, in api.ListFilesInput) (api.FileList, error) {
	commit, files, err := s.version(ctx, call, in.Commit)
	list := api.FileList{Commit: commit, Files: make([]api.File, 0, len(files))}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		file := files[path]
		list.Files = append(list.Files, api.File{Path: path, Mode: strconv.FormatUint(uint64(file.Mode), 8), ID: file.ID.String()})
	}
	return list, err
}

func (s service) download(ctx context.Context, call *ops.Call, in api.DownloadCodeInput) (api.Download, error) {
	commit, files, err := s.version(ctx, call, in.Commit)
	if err != nil {
		return api.Download{}, err
	}
	paths := slices.Compact(slices.Sorted(slices.Values(in.Paths)))
	if len(paths) == 0 {
		paths = slices.Sorted(maps.Keys(files))
	}
	for _, path := range paths {
		if !files[path].Exists() {
			return api.Download{}, api.Errorf(api.CodeNotFound, "That commit has no file %.200q.", path).Then("The list_files operation lists them.")
		}
	}
	source, err := s.repos.FS(call.App.ID, commit)
	if err != nil {
		return api.Download{}, err
	}
	body, archive := io.Pipe()
	go func() { archive.CloseWithError(repos.Archive(ctx, archive, source, paths)) }()
	return api.Download{ContentType: "application/gzip", Body: body}, nil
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
	out.Patch, out.Truncated, err = s.repos.Patch(ctx, call.App.ID, in.From, in.To, maxPatch)
	return out, err
}
