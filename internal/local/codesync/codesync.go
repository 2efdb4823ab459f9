// Package codesync moves code between an app folder and the app's repository, with or without git installed.
package codesync

import (
	"context"
	"errors"
	"io"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
)

// HelperCommand is the hidden subcommand of ghosty that git runs for a clone's credentials.
const HelperCommand = "git-credential"

// Via is how code reached a folder.
type Via string

const (
	ViaGit      Via = "git"
	ViaDownload Via = "download"
)

// Cloned is the outcome of Clone.
type Cloned struct {
	Dir    string   `json:"dir"`
	Via    Via      `json:"via"`
	Commit string   `json:"commit,omitempty"`
	Notes  []string `json:"notes,omitempty"`
}

// Pulled is the outcome of Pull.
type Pulled struct {
	Dir       string           `json:"dir"`
	Via       Via              `json:"via"`
	Commit    string           `json:"commit,omitempty"`
	Changed   []api.FileChange `json:"changed"`
	Conflicts []Conflict       `json:"conflicts"`
	Notes     []string         `json:"notes,omitempty"`
}

// Conflict is a file that both sides changed in ways that do not combine.
type Conflict struct {
	Path string `json:"path"`
	Next string `json:"next"`
}

func Ship(ctx context.Context, c *client.Client, dir string, in api.DeployInput) (api.Deploy, error) {
	return api.Deploy{}, errors.ErrUnsupported
}

func Clone(ctx context.Context, c *client.Client, repo api.Repository, dir string) (Cloned, error) {
	return Cloned{}, errors.ErrUnsupported
}

func Pull(ctx context.Context, c *client.Client, dir string, app api.AppRef) (Pulled, error) {
	return Pulled{}, errors.ErrUnsupported
}

func AnswerGit(c *client.Client, action string, request io.Reader, answer io.Writer) error {
	return errors.ErrUnsupported
}
