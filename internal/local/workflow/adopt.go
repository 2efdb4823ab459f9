package workflow

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
	for _, setting := range adoption.Settings {
		edited, err := appconfig.Set(text, setting.Key, setting.Value)
		if err == nil {
			_, err = appconfig.Parse(edited)
		}
		if err != nil {
			adoption.Warnings = append(adoption.Warnings, api.Warning{
				Code: buildplan.WarnLeftOut, Text: fmt.Sprintf("%q was not set, although %s.", setting.Key, setting.Why), Next: err.Error(),
			})
			continue
		}
		text, adopted.Settings = edited, append(adopted.Settings, setting)
	}
	if len(adopted.Settings) > 0 {
		if err := atomic.WriteFile(filepath.Join(app.Dir, appconfig.FileName), bytes.NewReader(text)); err != nil {
			return fmt.Errorf("write %s: %w", appconfig.FileName, err)
		}
		if !slices.Contains(adopted.Files, appconfig.FileName) {
			adopted.Files = append(adopted.Files, appconfig.FileName)
		}
	}
	adopted.Warnings = api.JoinWarnings(e.folderWarnings(ctx), adoption.Warnings)
	// The folder's own warnings cover the variables that a .env file holds.
	unset := slices.DeleteFunc(adoption.Bundled, func(name string) bool {
		return slices.ContainsFunc(adopted.Warnings, func(w api.Warning) bool { return strings.Contains(w.Text, name) })
	})
	if len(unset) > 0 {
		adopted.Warnings = append(adopted.Warnings, api.Warning{
			Code: buildplan.WarnNeedsSecret,
			Text: fmt.Sprintf("The app's pages are built with %s, which nothing here sets. Without them a page may stay blank.", strings.Join(unset, ", ")),
			Next: `Put their values, from the app's old host, under "env" in app.config.json. Every visitor can read them in the built pages.`,
		})
	}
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
