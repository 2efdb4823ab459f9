package dev

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/local/dotenv"
	"github.com/ghosty/ghosty/internal/terminal"
)

// envFiles hold values for this computer alone, the weaker first.
var envFiles = []string{".env", ".env.local"}

// environment returns the app's variables. Where a name is repeated, the later one holds.
func (s *session) environment(app App, port int) ([]string, error) {
	// On the platform an app never sees a sign-in or a server's settings.
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "GHOSTY_") })
	env = append(env, app.Plan.Dev.Env...)
	env = append(env, "GHOSTY_CONNECT_URL="+s.url+connectPath, "GHOSTY_INTEGRATIONS_URL="+s.url+api.IntegrationsPath)
	own := map[string]string{}
	maps.Copy(own, app.Config.Env)
	for _, name := range envFiles {
		if err := dotenv.Read(filepath.Join(app.Folder.Dir, name), own, dotenv.FromEnvironment); err != nil {
			failure := terminal.Explain(err)
			failure.Code = CodeDevFailed
			return nil, failure
		}
	}
	for name, value := range own {
		env = append(env, name+"="+value)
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
