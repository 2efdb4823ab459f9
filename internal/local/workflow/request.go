package workflow

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/ghosty/ghosty/api"
)

// ReadUpload reads a file to send to an app. Files of secrets and sign-ins never leave this way.
func (e Env) ReadUpload(name string) ([]byte, error) {
	unreadable := api.Errorf(api.CodeInvalidInput, "%.200q is not a file that can be read.", name).Then("Check its path.")
	path, err := e.Path(name)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if info, _ := os.Stat(path); err != nil || info == nil || !info.Mode().IsRegular() {
		return nil, unreadable
	}
	if path := strings.ToLower(filepath.ToSlash(path)); strings.HasPrefix(filepath.Base(path), ".env") || strings.Contains(path, "/.ghosty/") {
		return nil, api.Errorf(api.CodeInvalidInput, "%.200q may hold secrets, so it is not sent.", name).Then("To give the app secrets, use `ghosty secrets import`.")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, unreadable
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, api.MaxRequestBody+1))
	if len(content) > api.MaxRequestBody {
		return nil, api.RequestBodyTooLarge()
	}
	return content, err
}
