package apps

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/problem"
)

// ReadConfig reads the config at the top of an app's code. A fault in it is a *problem.Problem.
func ReadConfig(code fs.FS, app store.App, workspace string) (appconfig.Config, error) {
	file, err := code.Open(appconfig.FileName)
	if errors.Is(err, fs.ErrNotExist) {
		return appconfig.Config{}, &problem.Problem{
			Cause: appconfig.FileName + " is not among the shipped files.",
			Next:  fmt.Sprintf(`Put it at the top of the app's folder, holding at least {"name": %q}, and check that .gitignore does not list it.`, app.Name),
		}
	} else if err != nil {
		return appconfig.Config{}, fmt.Errorf("open config: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, appconfig.MaxSize+1))
	if err != nil {
		return appconfig.Config{}, &problem.Problem{Cause: appconfig.FileName + " is not an ordinary file.", Next: "Make it one."}
	}
	return parseConfig(text, app, workspace)
}

// parseConfig also refuses a config that was written for some other app.
func parseConfig(text []byte, app store.App, workspace string) (appconfig.Config, error) {
	config, err := appconfig.Parse(text)
	switch {
	case err != nil:
		return config, err
	case config.Name != app.Name:
		return config, &problem.Problem{
			Cause: fmt.Sprintf("%s names the app %q, but this code is going to the app %q.", appconfig.FileName, config.Name, app.Name),
			Next:  fmt.Sprintf("Set the name back to %q. To make a separate app from this code, delete the .ghosty folder and deploy again.", app.Name),
		}
	case config.Workspace != "" && config.Workspace != workspace:
		return config, api.Errorf(api.CodeWrongWorkspace, "This code belongs to the workspace %s, not to %s.", config.Workspace, workspace).
			Then("Run `ghosty login --company %s`, then try again.", config.Workspace)
	}
	return config, nil
}
