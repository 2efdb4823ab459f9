package codesync

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/internal/gitobj"
)

type servedFile struct{ path, mode, content string }

// serve stands in for a server that lists and sends whatever it is given.
func serve(t *testing.T, files []servedFile) *client.Client {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == api.Prefix+api.ListFiles.Name {
			list := api.FileList{Commit: strings.Repeat("1", 40)}
			for _, file := range files {
				list.Files = append(list.Files, api.File{Path: file.path, Mode: file.mode, ID: gitobj.BlobID([]byte(file.content)).String()})
			}
			json.NewEncoder(w).Encode(list)
			return
		}
		compressed := gzip.NewWriter(w)
		defer compressed.Close()
		archive := tar.NewWriter(compressed)
		defer archive.Close()
		for _, file := range files {
			content := strings.ReplaceAll(file.content, "sound", "spoilt")
			archive.WriteHeader(&tar.Header{Name: "../" + file.path, Size: int64(len(content))})
			archive.Write([]byte(content))
		}
	}))
	t.Cleanup(server.Close)
	return &client.Client{Server: server.URL}
}

func TestADownloadWritesOnlyAppFilesInsideItsFolder(t *testing.T) {
	newHome(t)
	t.Setenv("PATH", "")
	for name, files := range map[string][]servedFile{
		"the parent":            {{"../planted", "100644", "x"}},
		"git's folder":          {{".Git/planted", "100644", "x"}},
		"through a link":        {{"a", "120000", ".."}, {"a/planted", "100644", "x"}},
		"through a link inside": {{"a", "120000", ".ghosty"}, {"a/planted", "100644", "x"}},
		"damaged content":       {{"planted", "100644", "sound"}},
	} {
		parent := t.TempDir()
		Clone(t.Context(), serve(t, files), api.Repository{AppID: "app-1", Head: strings.Repeat("1", 40)}, filepath.Join(parent, "app"))
		for _, path := range []string{"planted", "app/planted", "app/.Git/planted", "app/.ghosty/planted"} {
			if _, err := os.Lstat(filepath.Join(parent, path)); err == nil {
				t.Errorf("%s: wrote %s", name, path)
			}
		}
	}
}

func TestAFailedCloneLeavesNoFolder(t *testing.T) {
	newHome(t)
	dir := filepath.Join(t.TempDir(), "app")
	_, err := Clone(t.Context(), serve(t, []servedFile{{"a", "100644", "sound"}}), api.Repository{AppID: "app-1", Head: strings.Repeat("1", 40)}, dir)
	if _, left := os.Lstat(dir); err == nil || left == nil {
		t.Errorf("clone: %v; folder: %v", err, left)
	}
}

func TestGitGetsTheTokenOnlyForItsOwnServer(t *testing.T) {
	c := &client.Client{Server: "https://apps.example.com", Token: "token"}
	for request, want := range map[[2]string]string{
		{"get", "protocol=https\nhost=apps.example.com\n\n"}:   "username=ghosty\npassword=token\n",
		{"get", "protocol=http\nhost=apps.example.com\n\n"}:    "",
		{"get", "protocol=https\nhost=other.example.com\n\n"}:  "",
		{"store", "protocol=https\nhost=apps.example.com\n\n"}: "",
	} {
		var answer strings.Builder
		check(t, AnswerGit(c, request[0], strings.NewReader(request[1]), &answer))
		if answer.String() != want {
			t.Errorf("%q: %q", request, answer.String())
		}
	}
}
