package dev

import (
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/ghosty/ghosty/api"
)

// site serves a static app straight from its folder, so an edit shows at the next request.
type site struct {
	dir        string
	singlePage bool
}

func newSite(app App) (http.Handler, error) {
	for _, name := range app.Plan.Static {
		dir := filepath.Join(app.Folder.Dir, name)
		if _, err := os.Stat(filepath.Join(dir, "index.html")); err == nil {
			return site{dir: dir, singlePage: app.Plan.SinglePage}, nil
		}
	}
	return nil, api.Errorf(CodeDevFailed, "The site has no index.html in %s.", strings.Join(app.Plan.Static, " or ")).
		Then(`Set "static" in app.config.json to the folder that holds it.`)
}

func (s site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	root, err := os.OpenRoot(s.dir)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	defer root.Close()

	name := path.Clean("/" + r.URL.Path)
	if strings.Contains(strings.TrimPrefix(name, "/.well-known"), "/.") || strings.Contains(name, `\`) {
		http.NotFound(w, r) // Such as .env, which the live site does not have.
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	isFile := func(name string) bool {
		info, err := fs.Stat(root.FS(), strings.TrimPrefix(name, "/"))
		return err == nil && info.Mode().IsRegular()
	}
	switch {
	case isFile(name), isFile(path.Join(name, "index.html")):
		http.FileServerFS(root.FS()).ServeHTTP(w, r)
	case isFile(name + ".html"):
		http.ServeFileFS(w, r, root.FS(), name+".html")
	case s.singlePage && path.Ext(name) == "":
		http.ServeFileFS(w, r, root.FS(), "index.html")
	default:
		http.NotFound(w, r)
	}
}
