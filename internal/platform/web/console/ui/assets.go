// Package ui is the console's design: its style sheets, its one script, and the components that pages are made of.
// It knows nothing of operations or requests.
package ui

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"sync"
	"time"
)

// AssetPrefix is the path under which Assets must be served.
const AssetPrefix = "/assets/"

//go:embed assets
var files embed.FS

type asset struct {
	content []byte
	// url names the content, so a browser may keep it for ever.
	url string
}

// assets serves all the style sheets as one, and all the scripts as one, in the order of their names.
var assets = sync.OnceValue(func() map[string]asset {
	bundles := map[string]asset{}
	for name, pattern := range map[string]string{"console.css": "*.css", "console.js": "*.js", "icon.svg": "icon.svg"} {
		var content []byte
		parts, _ := fs.Glob(files, "assets/"+pattern) // Embedded files always read.
		for _, part := range parts {
			text, _ := files.ReadFile(part)
			content = append(content, text...)
		}
		sum := sha256.Sum256(content)
		bundles[name] = asset{content, fmt.Sprintf("%s%x/%s", AssetPrefix, sum[:6], name)}
	}
	return bundles
})

func assetURL(name string) string { return assets()[name].url }

// Assets serves the files that pages load.
func Assets() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := path.Base(r.URL.Path)
		file, ok := assets()[name]
		if !ok {
			http.NotFound(w, r)
			return
		}
		// During an upgrade, another server's page may ask for another version.
		if file.url == r.URL.Path {
			w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
		}
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(file.content))
	})
}
