package static

import (
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"
)

var (
	script = strings.Repeat("console.log(1)\n", 100)
	film   = strings.Repeat("0123456789", largestKeptOther/5)
)

func tree() fstest.MapFS {
	files := fstest.MapFS{}
	for name, content := range map[string]string{
		"index.html": "home", "about.html": "about", "docs/index.html": "docs", "404.html": "missing", "app.js": script, "film.png": film,
		"empty.txt": "", ".env": "private", ".git/config": "private", "app.config.json": "private", "AGENTS.md": "private", "docs/.key": "private",
		".well-known/security.txt": "contact", ".well-known/.key": "private",
	} {
		files[name] = &fstest.MapFile{Data: []byte(content)}
	}
	for name, target := range map[string]string{
		"team.html": "about.html", "guide": "docs", "env.txt": ".env", "git": ".git", "up.txt": "../outside", "root.txt": "/about.html", "loop": "loop",
	} {
		files[name] = &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
	}
	return files
}

func get(site http.Handler, path string, header ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodGet, path, nil)
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	w := httptest.NewRecorder()
	site.ServeHTTP(w, r)
	return w
}

func expect(t *testing.T, w *httptest.ResponseRecorder, status int, body string) {
	t.Helper()
	if w.Code != status || w.Body.String() != body {
		t.Errorf("got %d %.40q, want %d %.40q", w.Code, w.Body, status, body)
	}
}

func TestPagesHaveCleanAddresses(t *testing.T) {
	site := New(tree(), false)
	for path, body := range map[string]string{
		"/": "home", "/index.html": "home", "/about": "about", "/about/": "about", "/docs/": "docs", "/team": "about", "/guide/": "docs",
		"/.well-known/security.txt": "contact", "/film.png": film, "/empty.txt": "",
	} {
		expect(t, get(site, path), http.StatusOK, body)
	}
	expect(t, get(site, "/nothing"), http.StatusNotFound, "missing")
	expect(t, get(site, "/about.html/more"), http.StatusNotFound, "missing")
	if to := get(site, "//docs?a=1").Header().Get("Location"); to != "/docs/?a=1" {
		t.Errorf("a folder redirects to %q", to)
	}
}

func TestHiddenFilesAreNeverServed(t *testing.T) {
	site := New(tree(), false)
	for _, path := range []string{
		"/.env", "/%2eenv", "/docs/../.env", "/.git/config", "/docs/.key", "/.well-known/.key", "/app.config.json", "/AGENTS.md", "/APP.config.json.",
		"/docs%5c.key", "/a%00", "/%ff", "/env.txt", "/git/config", "/up.txt", "/root.txt", "/loop", "/" + strings.Repeat("a", 5000),
	} {
		t.Run(path[:min(len(path), 20)], func(t *testing.T) { expect(t, get(site, path), http.StatusNotFound, "missing") })
	}
}

func TestASinglePageAnswersForPagesButNotForFiles(t *testing.T) {
	site := New(tree(), true)
	expect(t, get(site, "/orders/7"), http.StatusOK, "home")
	expect(t, get(site, "/people/a.b", "Accept", "text/html"), http.StatusOK, "home")
	expect(t, get(site, "/old.js", "Accept", "*/*"), http.StatusNotFound, "missing")
	expect(t, get(site, "/.env", "Accept", "text/html"), http.StatusNotFound, "missing")
}

func TestTextIsCompressedForThoseWhoAcceptIt(t *testing.T) {
	site := New(tree(), false)
	expect(t, get(site, "/app.js", "Accept-Encoding", "gzip;q=0, br"), http.StatusOK, script)
	w := get(site, "/app.js", "Accept-Encoding", "br, gzip")
	if h := w.Header(); h.Get("Content-Encoding") != "gzip" || h.Get("Vary") != "Accept-Encoding" || !strings.HasPrefix(h.Get("Content-Type"), "text/javascript") {
		t.Fatalf("got %v", h)
	}
	unzipped, _ := gzip.NewReader(w.Body)
	if content, _ := io.ReadAll(unzipped); string(content) != script {
		t.Errorf("got %.40q", content)
	}
}

func TestValidatorsFollowTheContent(t *testing.T) {
	for _, path := range []string{"/app.js", "/film.png"} {
		site := New(tree(), false)
		tag := get(site, path).Header().Get("Etag")
		expect(t, get(site, path, "If-None-Match", tag), http.StatusNotModified, "")

		next := tree()
		next[path[1:]].Data[0] = '!'
		expect(t, get(New(next, false), path, "If-None-Match", tag), http.StatusOK, string(next[path[1:]].Data))
	}
}

func TestRangesCountUncompressedBytes(t *testing.T) {
	site := New(tree(), false)
	expect(t, get(site, "/app.js", "Range", "bytes=8-10", "Accept-Encoding", "gzip"), http.StatusPartialContent, "log")
	expect(t, get(site, "/film.png", "Range", "bytes=-3"), http.StatusPartialContent, "789")
}

func TestTheCacheStaysBounded(t *testing.T) {
	files, picture := fstest.MapFS{}, make([]byte, largestKeptOther)
	site := New(files, false)
	for i := range 2 * cacheSize / largestKeptOther {
		name := fmt.Sprintf("%d.png", i)
		files[name] = &fstest.MapFile{Data: picture}
		get(site, "/"+name)
	}
	if size := cache().size; size > cacheSize || size < cacheSize/2 {
		t.Errorf("the cache holds %d bytes", size)
	}
}
