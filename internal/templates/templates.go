// Package templates holds the starter apps, and the files that teach an assistant about any app.
//
// A template is some of the folders under files, laid over each other.
// The word starter-app stands for the app's name. A file stored as x.in is written as x,
// which keeps Go and git from taking it for one of ours.
package templates

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
)

//go:embed all:files
var stored embed.FS

// Default is the template used when none is named.
const Default = "node"

// Template describes a starter app.
type Template struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// folders are those under files that it is made of, in order.
	folders []string
}

// List returns every template, the default first.
func List() []Template {
	return []Template{
		{"node", "A Node server that renders its pages, with a SQLite database. The default.", []string{"shared", "javascript", "node"}},
		{"react", "A React front end built with Vite, an Express API and a SQLite database.", []string{"shared", "javascript", "react"}},
		{"static", "Plain HTML, CSS and JavaScript, with no server and no build.", []string{"shared", "static"}},
		{"go", "A Go server that renders its pages.", []string{"shared", "go"}},
	}
}

// FS returns the files of a new app. An empty name is the default template.
func FS(name, appName string) (fstest.MapFS, error) {
	name = cmp.Or(strings.ToLower(strings.TrimSpace(name)), Default)
	var names []string
	for _, template := range List() {
		if template.Name == name {
			return renderFolders(appName, template.folders...)
		}
		names = append(names, template.Name)
	}
	return nil, api.Errorf(api.CodeInvalidInput, "There is no template named %.80q.", name).Then("Choose one of %s.", strings.Join(names, ", "))
}

// renderFolders lays folders over each other. A file that two of them have is the one followed by the other,
// except for the config, where the later one holds.
func renderFolders(appName string, folders ...string) (fstest.MapFS, error) {
	// A checked name needs no escaping in any of the files.
	if err := appconfig.CheckName(appName); err != nil {
		return nil, appconfig.Explain(api.CodeInvalidInput, err)
	}
	files := fstest.MapFS{}
	for _, folder := range folders {
		top := "files/" + folder
		err := fs.WalkDir(stored, top, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := stored.ReadFile(path)
			data = bytes.ReplaceAll(data, []byte("starter-app"), []byte(appName))
			path = strings.TrimSuffix(strings.TrimPrefix(path, top+"/"), ".in")
			if earlier := files[path]; earlier != nil && path != appconfig.FileName {
				data = slices.Concat(earlier.Data, []byte("\n"), data)
			}
			files[path] = &fstest.MapFile{Data: data, Mode: 0o644}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("read template: %w", err)
		}
	}
	return files, nil
}

// Write puts a new app in a folder, which it makes if needed. If any of the app's files exists, it writes none.
func Write(dir, name, appName string) error {
	files, err := FS(name, appName)
	if err != nil {
		return err
	}
	for path := range files {
		if exists(dir, path) {
			return api.Errorf(api.CodeFolderNotEmpty, "%s already has a file named %s.", dir, path).
				Then("Choose an empty folder, or keep the code that is there with `ghosty init %s --existing`.", appName)
		}
	}
	if err := os.CopyFS(dir, files); err != nil {
		return fmt.Errorf("write template: %w", err)
	}
	return nil
}

func exists(dir, path string) bool {
	_, err := os.Lstat(filepath.Join(dir, path))
	return err == nil
}
