package builds_test

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/internal/platform/infra/runner/process"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// serveIndex serves a package index with versions 1.0 and 2.0 of each module. A module's main function is also a program.
func serveIndex(t *testing.T, modules files) string {
	index := http.NewServeMux()
	for name, code := range modules {
		var links strings.Builder
		for _, version := range []string{"1.0", "2.0"} {
			wheel, info := fmt.Sprintf("%s-%s-py3-none-any.whl", name, version), name+"-"+version+".dist-info/"
			fmt.Fprintf(&links, `<a href="/%s">%[1]s</a>`, wheel)
			var packed bytes.Buffer
			archive := zip.NewWriter(&packed)
			for file, content := range (files{
				name + ".py":              fmt.Sprintf("VERSION = %q\n%s\nif __name__ == '__main__': main()", version, code),
				info + "METADATA":         fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\n", name, version),
				info + "WHEEL":            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
				info + "entry_points.txt": fmt.Sprintf("[console_scripts]\n%s = %[1]s:main\n", name),
				info + "RECORD":           "",
			}) {
				entry, _ := archive.Create(file)
				entry.Write([]byte(content))
			}
			archive.Close()
			index.HandleFunc("/"+wheel, func(w http.ResponseWriter, _ *http.Request) { w.Write(packed.Bytes()) })
		}
		index.HandleFunc("/simple/"+name+"/", func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, "<!DOCTYPE html><html><body>%s</body></html>", &links)
		})
	}
	server := httptest.NewServer(index)
	t.Cleanup(server.Close)
	return server.URL
}

func hashOf(t *testing.T, index, wheel string) string {
	response, err := http.Get(index + "/" + wheel)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, response.Body); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func TestPythonInstallsFromTheServersIndex(t *testing.T) {
	index := serveIndex(t, files{
		"flask": "def Flask(name): return 'Flask ' + VERSION",
		"gunicorn": `def main():
    import sys
    sys.path.insert(0, '.')
    module, name = sys.argv[-1].split(':')
    print(getattr(__import__(module), name))`,
	})
	t.Setenv("PIP_INDEX_URL", index+"/simple")
	// No sandbox may reach an index on the host's loopback.
	unconfined, err := process.New(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { unconfined.Close() })
	a := newAppOn(t, unconfined, files{
		"pyproject.toml": "[project]\nrequires-python = '>=3.8'\ndependencies = ['Flask']",
		"uv.lock":        "[[package]]\nname = 'flask'\nversion = '1.0'",
		"app.py":         "from flask import Flask\nsite = Flask(__name__)",
	})
	a.wantOutput(a.build(), "Flask 1.0")

	// The program that pip wrote runs from another folder than the one it was installed in.
	a.edit(files{"Procfile": "web: gunicorn other:word", "other.py": "word = 'hello'"})
	a.wantOutput(a.build(), "hello")
	a.wantStarts(0)

	a.edit(files{"requirements.txt": "\ufeffflask==2.0\r\n", "Procfile": ""})
	a.wantOutput(a.build(), "Flask 2.0")

	// uv and Poetry export hashes, and the Gunicorn that the plan adds has none.
	a.edit(files{"requirements.txt": "flask==1.0 \\\n    --hash=sha256:" + hashOf(t, index, "flask-1.0-py3-none-any.whl")})
	a.wantOutput(a.build(), "Flask 1.0")

	a.edit(files{"pyproject.toml": "[project]\nrequires-python = '>=9'"})
	a.wantFailure(store.StageToolchain, "asks for Python >=9")
}

func TestAPythonAppRunsInItsOwnEnvironment(t *testing.T) {
	t.Parallel()
	a := newApp(t, files{"main.py": "import sqlite3, ssl, sys; print(sys.prefix != sys.base_prefix)"})
	a.wantOutput(a.build(), "True")
}
