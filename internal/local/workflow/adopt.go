package workflow

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/natefinch/atomic"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/buildplan"
	"github.com/ghosty/ghosty/internal/local/codesync"
	"github.com/ghosty/ghosty/internal/local/folder"
)

// configure writes into an adopted app's config what its code shows that it needs, and lists what remains.
func (e Env) configure(ctx context.Context, adopted *Initialized) error {
	app := folder.Folder{Dir: adopted.Dir}
	text, err := app.ConfigText()
	if err != nil {
		return err
	}
	config, err := appconfig.Parse(text)
	if err != nil {
		return err
	}
	files, err := codesync.Shipped(ctx, app.Dir)
	if err != nil {
		return err
	}
	adoption := buildplan.Adopt(files, config)
	text = adoption.Configure(text)
	adopted.Settings = adoption.Settings
	if len(adopted.Settings) > 0 {
		if err := atomic.WriteFile(filepath.Join(app.Dir, appconfig.FileName), bytes.NewReader(text)); err != nil {
			return fmt.Errorf("write %s: %w", appconfig.FileName, err)
		}
		if !slices.Contains(adopted.Files, appconfig.FileName) {
			adopted.Files = append(adopted.Files, appconfig.FileName)
		}
	}
	adopted.Warnings = adoption.WarningsAfter(e.folderWarnings(ctx))
	if member, found := asMember(app.Dir, config.Name); found {
		// This says, with the folders' names, what the plan can say only in general.
		adopted.Warnings = slices.DeleteFunc(adopted.Warnings, func(w api.Warning) bool { return w.Code == CodeCannotBuild })
		adopted.Warnings = slices.Insert(adopted.Warnings, 0, member)
	}
	return nil
}

// asMember looks above a folder for a workspace that it needs.
func asMember(dir, name string) (api.Warning, bool) {
	for root := filepath.Dir(dir); !folder.TooWide(root) && root != filepath.Dir(root); root = filepath.Dir(root) {
		member, _ := filepath.Rel(root, dir) // Both are absolute.
		if warning, found := buildplan.AsMember(os.DirFS(root), root, filepath.ToSlash(member), name); found {
			return warning, true
		}
	}
	return api.Warning{}, false
}
