package dev

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/joho/godotenv"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ghosty/ghosty/api"
)

// envFiles hold values for this computer alone, the weaker first.
var envFiles = []string{".env", ".env.local"}

// environment returns the app's variables. Where a name is repeated, the later one holds.
func (s *session) environment(app App, port int) ([]string, error) {
	// On the platform an app never sees a sign-in or a server's settings.
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "GHOSTY_") })
	env = append(env, app.Plan.Dev.Env...)
	env = append(env, "GHOSTY_CONNECT_URL="+s.url+connectPath)
	for name, value := range app.Config.Env {
		env = append(env, name+"="+value)
	}
	for _, name := range envFiles {
		pairs, err := readEnvFile(filepath.Join(app.Folder.Dir, name))
		if err != nil {
			return nil, err
		}
		env = append(env, pairs...)
	}

	var path []string
	for _, bin := range app.Plan.Bin {
		path = append(path, filepath.Join(app.Folder.Dir, bin))
	}
	return append(env,
		"PATH="+strings.Join(append(path, os.Getenv("PATH")), string(os.PathListSeparator)),
		"PORT="+strconv.Itoa(port),
		"GHOSTY_APP="+app.Config.Name,
		"GHOSTY_URL="+s.url,
		"GHOSTY_ENV=dev",
	), nil
}

func readEnvFile(path string) (pairs []string, err error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read variables: %w", err)
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return nil, nil // A common name for a Python environment.
	}
	text, err := io.ReadAll(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, fmt.Errorf("read variables: %w", err)
	}
	// The parser would take a bare $ in a password for a variable and drop it, and a comment after an empty value for the value.
	const dollar = "\x00"
	plain := strings.NewReplacer("\r\n", "\n", "\r", "\n", `\$`, `\$`, "${", "${", "$", dollar).Replace(string(text))
	values, err := godotenv.Unmarshal(regexp.MustCompile(`(?m)^([\w. \t]+=)[ \t]+#.*$`).ReplaceAllString(plain, "$1"))
	if err != nil {
		// The parser's own message quotes the file, secrets and all.
		return nil, api.Errorf(CodeDevFailed, "%s has a line that cannot be read.", path).Then("Write each variable as NAME=value, and close every quote.")
	}
	for name, value := range values {
		pairs = append(pairs, name+"="+strings.ReplaceAll(value, dollar, "$"))
	}
	return pairs, nil
}
