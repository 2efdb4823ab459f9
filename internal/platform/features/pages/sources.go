package pages

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/gitobj"
	"github.com/ghosty/ghosty/internal/platform/infra/browser"
)

// One page's errors are traced through at most maxMaps source maps, of at most maxMap bytes each.
const maxMaps, maxMap = 6, 16 << 20

// sources finds the places in an app's folder that a browser's stack traces mean.
type sources struct {
	*visitor
	files func() gitobj.Files
	// maps holds an empty one for a script that has none.
	maps map[string]*sourceMap
}

func (v *visitor) sources(ctx context.Context) *sources {
	var files gitobj.Files
	return &sources{visitor: v, maps: map[string]*sourceMap{}, files: func() gitobj.Files {
		if key := v.site.Key(); files == nil {
			// Without the files, an error is told by its script's address.
			if deploy, err := v.DB.Deploy(ctx, key.AppID, v.Sites.State(key.AppID, key.Preview).DeployID); err == nil {
				files, _ = v.Repos.Files(ctx, key.AppID, deploy.Commit)
			}
		}
		return files
	}}
}

// locate puts each error at its innermost frame that is in the app's own code, or else at its innermost.
func (s *sources) locate(ctx context.Context, errors []browser.Error) []api.PageError {
	located := []api.PageError{}
	for _, e := range errors {
		found := api.PageError{Text: s.line(e.Text)}
		for i, frame := range e.Frames {
			if file, line := s.source(ctx, frame); file != "" {
				found.File, found.Line = file, line
				break
			} else if i == 0 {
				found.File, _ = s.ownPath(frame.URL)
				found.Line = frame.Line
			}
		}
		found.File = s.line(found.File)
		located = append(located, found)
	}
	return located
}

func (s *sources) source(ctx context.Context, frame browser.Frame) (file string, line int) {
	address, err := url.Parse(frame.URL)
	if _, own := s.ownPath(frame.URL); !own || err != nil {
		return "", 0
	}
	if name := address.Path; path.Ext(name) == "" || path.Ext(name) == ".html" {
		if strings.HasSuffix(name, "/") {
			name += "index.html"
		}
		return s.file(name), frame.Line
	}
	if _, known := s.maps[frame.URL]; !known && len(s.maps) < maxMaps {
		s.maps[frame.URL] = s.loadMap(ctx, address)
	}
	if m := s.maps[frame.URL]; m != nil {
		if name, line := m.find(frame.Line-1, frame.Column-1); name != "" {
			return s.file(name), line + 1
		}
	}
	return s.file(address.Path), frame.Line
}

// loadMap follows a script's sourceMappingURL. Without one it tries the usual name, where builds leave hidden maps.
func (s *sources) loadMap(ctx context.Context, script *url.URL) *sourceMap {
	fetch := func(address *url.URL) []byte {
		if _, own := s.ownPath(address.String()); own {
			if answer, err := s.get(ctx, address.String(), "*/*", maxMap); err == nil && answer.status == http.StatusOK {
				return answer.body
			}
		}
		return nil
	}
	const mark = "//# sourceMappingURL="
	code, link := fetch(script), script.EscapedPath()+".map"
	if at := bytes.LastIndex(code, []byte(mark)); at >= 0 {
		link, _, _ = strings.Cut(string(code[at+len(mark):]), "\n")
		link = strings.TrimSpace(link)
	}
	var content []byte
	if _, inline, ok := strings.Cut(link, ";base64,"); ok {
		content, _ = base64.StdEncoding.DecodeString(inline)
	} else if address, err := script.Parse(link); err == nil {
		content = fetch(address)
	}
	m := &sourceMap{}
	json.Unmarshal(content, m) // A script is told by its address if it has no map that can be read.
	return m
}

// file returns the one file of the app that a served path or a map's source means, or "". Either may lack folders
// that the file is in, such as public, or start with some that it is not in, such as webpack://name.
func (s *sources) file(name string) string {
	if unescaped, err := url.PathUnescape(name); err == nil {
		name = unescaped
	}
	name, _, _ = strings.Cut(name, "?")
	if strings.Contains(name, "node_modules/") {
		return ""
	}
	if _, rest, bundled := strings.Cut(name, "://"); bundled {
		_, name, _ = strings.Cut(strings.TrimLeft(rest, "/"), "/")
	}
	name = path.Clean("/" + name)
	var found []string
	for file := range s.files() {
		if "/"+file == name {
			return file
		} else if strings.HasSuffix(file, name) {
			found = append(found, file)
		}
	}
	if len(found) != 1 {
		return ""
	}
	return found[0]
}
