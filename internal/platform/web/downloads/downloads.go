// Package downloads serves what a builder's computer needs before it can sign in: the programs, their installers,
// and set-up instructions for an assistant. All of it is public, and tells nothing but the server's own address.
package downloads

import (
	"embed"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// The paths that Mount serves.
const (
	ShellInstaller      = "/install.sh"
	PowerShellInstaller = "/install.ps1"
	Instructions        = "/setup.md"
	programs            = "/downloads/"
)

// Installed is where a server's package keeps every platform's programs, from the folder that holds its bin.
const Installed = "lib/ghosty/downloads"

//go:embed install.sh install.ps1 setup.md
var texts embed.FS

// Mount serves the programs in dir or else those that were installed with the server, and texts that name the server's address.
func Mount(mux *http.ServeMux, dir, server string) {
	for _, path := range []string{ShellInstaller, PowerShellInstaller, Instructions} {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) {
			text, _ := texts.ReadFile(path[1:]) // Embedded files always read.
			w.Header().Set("Content-Type", "text/plain; charset=utf-8")
			w.Header().Set("X-Content-Type-Options", "nosniff")
			io.WriteString(w, strings.ReplaceAll(string(text), "{{server}}", server))
		})
	}
	mux.HandleFunc("GET "+programs+"{name}", func(w http.ResponseWriter, r *http.Request) { serveProgram(w, r, dir) })
}

func serveProgram(w http.ResponseWriter, r *http.Request, dir string) {
	name := r.PathValue("name")
	file, err := openProgram(dir, name)
	if err != nil {
		http.Error(w, "This server has no such program. Ask its administrator to put it in the downloads folder.", http.StatusNotFound)
		return
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.IsDir() {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Cache-Control", "no-cache")
	http.ServeContent(w, r, name, info.ModTime(), file)
}

// openProgram opens only files with a program's name, so nothing else that lies in the folder is public.
func openProgram(dir, name string) (*os.File, error) {
	if !isProgram(name) {
		return nil, os.ErrNotExist
	}
	if file, err := os.Open(filepath.Join(dir, name)); err == nil {
		return file, nil
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if name == FileName("ghosty", runtime.GOOS, runtime.GOARCH) {
		return os.Open(self)
	}
	return os.Open(filepath.Join(filepath.Dir(self), "..", Installed, name))
}

func isProgram(name string) bool {
	for _, program := range []string{"ghosty", "ghosty-acp"} {
		for _, system := range []string{"linux", "darwin", "windows"} {
			if name == FileName(program, system, "amd64") || name == FileName(program, system, "arm64") {
				return true
			}
		}
	}
	return false
}

// FileName is a program's name in a downloads folder.
func FileName(program, system, processor string) string {
	name := program + "-" + system + "-" + processor
	if system == "windows" {
		name += ".exe"
	}
	return name
}
