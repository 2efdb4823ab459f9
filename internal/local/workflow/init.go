package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/buildplan"
	"github.com/ghosty/ghosty/internal/local/folder"
	"github.com/ghosty/ghosty/internal/templates"
)

// InitInput says what app to start.
type InitInput struct {
	Name     string `json:"name" jsonschema:"Lower-case letters, digits and dashes."`
	Template string `json:"template,omitempty" jsonschema:"From list_templates. Default node."`
	Existing bool   `json:"existing,omitempty" jsonschema:"Adopt the code already in the folder."`
	Dir      string `json:"dir,omitempty" jsonschema:"Default: the current folder."`
}

// Initialized is a new app folder.
type Initialized struct {
	App      string `json:"app"`
	Dir      string `json:"dir"`
	Template string `json:"template,omitempty"`
	// Files lists what was written beside existing code.
	Files []string `json:"files,omitempty"`
	// Settings lists what the code showed that its config needs, and that was written there. Warnings are what remains.
	Settings []buildplan.Setting `json:"settings,omitempty"`
	Notes    []string            `json:"notes,omitempty"`
	Warnings []api.Warning       `json:"warnings"`
}

// TemplateList is the starter apps.
type TemplateList struct {
	Templates []templates.Template `json:"templates"`
}

// Templates lists the starter apps.
func Templates() TemplateList { return TemplateList{Templates: templates.List()} }

// Init makes an app folder. It needs no sign-in, and overwrites nothing.
// A template fills the folder if that is empty, and otherwise goes in a new one of the app's name.
func (e Env) Init(ctx context.Context, in InitInput) (Initialized, error) {
	if err := cmp.Or(appconfig.CheckName(in.Name), ctx.Err()); err != nil {
		return Initialized{}, err
	}
	dir, err := e.Path(in.Dir)
	if err != nil {
		return Initialized{}, err
	}
	if in.Existing {
		adopted, err := adopt(dir, in)
		if e.Dir = dir; err == nil {
			err = e.configure(ctx, &adopted)
		}
		return adopted, err
	}

	if !isBare(dir) || folder.TooWide(dir) {
		dir = filepath.Join(dir, in.Name)
	}
	if !isBare(dir) {
		return Initialized{}, api.Errorf(api.CodeFolderNotEmpty, "%s already exists and is not empty, so nothing was written.", dir).
			Then("Choose another name or folder. To make the code that is there into an app, go there and run `ghosty init %s --existing`.", in.Name)
	}
	template := cmp.Or(in.Template, templates.Default)
	if err := templates.Write(dir, template, in.Name); err != nil {
		return Initialized{}, err
	}
	return Initialized{App: in.Name, Dir: dir, Template: template, Notes: notesOffPath(), Warnings: api.JoinWarnings()}, nil
}

func adopt(dir string, in InitInput) (Initialized, error) {
	switch {
	case in.Template != "":
		return Initialized{}, api.Errorf(api.CodeInvalidInput, "An app starts either from a template or from existing code.").Then("Leave out one of the two.")
	case !isFolder(dir):
		return Initialized{}, api.Errorf(api.CodeInvalidInput, "There is no folder %s.", dir).Then("Check the folder's path.")
	case folder.TooWide(dir):
		return Initialized{}, api.Errorf(api.CodeInvalidInput, "%s cannot be an app: a deploy would upload all your files.", dir).
			Then("Go to the folder that holds just the app's code (a tool takes it as dir).")
	}
	config, err := folder.Folder{Dir: dir}.Config()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Initialized{}, err
	}
	if err == nil && config.Name != in.Name {
		return Initialized{}, api.Errorf(api.CodeInvalidInput, "%s is already the app %q, so nothing was written.", dir, config.Name).Then("Run `ghosty deploy` there to ship it.")
	}
	files, err := templates.Adopt(dir, in.Name)
	if err != nil {
		return Initialized{}, fmt.Errorf("adopt %s: %w", dir, err)
	}
	return Initialized{App: in.Name, Dir: dir, Files: files, Notes: notesOffPath()}, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// isBare reports whether a folder is missing, or holds only what git, an editor or the system leaves in an empty one.
func isBare(dir string) bool {
	clutter := []string{".git", ".DS_Store", "Thumbs.db", "desktop.ini", ".claude", ".codex", ".cursor", ".idea", ".vscode"}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	return !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return !slices.Contains(clutter, entry.Name()) })
}
