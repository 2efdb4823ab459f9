package dev

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/static"
)

// newSite serves a static app straight from its folder, so an edit shows at the next request.
func newSite(app App) (http.Handler, error) {
	if len(app.Plan.Static) == 0 {
		return http.HandlerFunc(noPages), nil
	}
	for _, name := range app.Plan.Static {
		dir := filepath.Join(app.Folder.Dir, name)
		if _, err := os.Stat(filepath.Join(dir, "index.html")); err == nil {
			return static.Uncached(os.DirFS(dir), app.Plan.SinglePage), nil
		}
	}
	return nil, api.Errorf(CodeDevFailed, "The site has no index.html in %s.", strings.Join(app.Plan.Static, " or ")).
		Then(`Set "static" in app.config.json to the folder that holds it.`)
}
