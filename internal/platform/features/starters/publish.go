package starters

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/buildplan"
	"github.com/ghosty/ghosty/internal/platform/infra/repos"
	"github.com/ghosty/ghosty/internal/platform/ops"
	"github.com/ghosty/ghosty/internal/templates"
)

// dropMessage is how a commit shows that it was dropped, and so holds no work that the next drop lacks.
const dropMessage = "Publish dropped files"

// publish makes an app of dropped files, or replaces an app's code with them. What it does to an app that exists goes
// through that app's own operations, which check the caller.
func (s service) publish(ctx context.Context, call *ops.Call, in api.PublishInput) (deploy api.Deploy, err error) {
	if err := appconfig.CheckName(in.Name); err != nil {
		return deploy, appconfig.Explain(api.CodeInvalidInput, err)
	} else if in.Content == nil {
		return deploy, refusal(api.CodeInvalidInput, "No file came with the request.")
	}
	current, err := s.findCurrent(ctx, call, in)
	if err = errors.Join(err, s.CheckDisk()); err != nil {
		return deploy, err
	}
	scratch, err := s.Repos.Scratch()
	if err != nil {
		return deploy, err
	}
	defer os.RemoveAll(scratch)
	spool, err := os.Create(filepath.Join(scratch, "upload"))
	if err != nil {
		return deploy, err
	}
	defer spool.Close()
	size, err := receive(in.Content, spool)
	if err != nil {
		return deploy, err
	}
	select {
	case s.unpacking <- struct{}{}:
		defer func() { <-s.unpacking }()
	case <-ctx.Done():
		return deploy, ctx.Err()
	}
	dir := filepath.Join(scratch, "code")
	leftOut, err := unpack(ctx, in.FileName, spool, size, dir)
	if err != nil {
		return deploy, err
	}
	config, warnings, err := adopt(dir, in.Name, call.Workspace.Name, current.config)
	if failure, ok := errors.AsType[*api.Error](appconfig.Explain(api.CodeConfigInvalid, err)); ok {
		failure.Message = strings.ReplaceAll(failure.Message, dir+string(filepath.Separator), "")
		return deploy, failure
	} else if err != nil {
		return deploy, fmt.Errorf("adopt dropped files: %w", err)
	}
	if len(leftOut) > 0 {
		warnings = append(warnings, describeLeftOut(leftOut))
	}
	code := api.DeployInput{AppRef: api.AppRef{AppID: current.AppID}, Source: api.Source{Base: current.Head}, Message: dropMessage}
	if code.Tree, code.Content, err = repos.Pack(os.DirFS(dir)); err != nil {
		return deploy, err
	}

	// A caller who leaves must not leave an empty app behind, holding the name.
	ctx = context.WithoutCancel(ctx)
	if current.AppID == "" {
		if _, err := s.Apps.Create(ctx, call, in.CreateAppInput); err != nil {
			return deploy, err
		}
		if _, err := s.Apps.Provision(ctx, call, config); err != nil {
			return deploy, err
		}
		code.AppID = call.App.ID
	}
	shipped, err := ops.Invoke(ctx, s.registry, call.Caller, api.DeployApp, code)
	shipped.Deploy.Warnings = api.JoinWarnings(warnings, shipped.Deploy.Warnings)
	return shipped.Deploy, err
}

// existing is the app that a drop updates. It is the zero value for a new one.
type existing struct {
	api.Repository
	config []byte
}

func (s service) findCurrent(ctx context.Context, call *ops.Call, in api.PublishInput) (app existing, err error) {
	app.Repository, err = ops.Invoke(ctx, s.registry, call.Caller, api.GetRepository, api.AppRef{App: in.Name})
	switch code := api.CodeOf(err); {
	case code == api.CodeAppNotFound, app.Deleted:
		return existing{}, nil
	case code == api.CodeNoAccess:
		return app, api.Errorf(api.CodeNameTaken, "Someone else has an app named %s.", in.Name).Then("Choose another name.")
	case err != nil, app.Head == "":
		return app, err
	}
	latest, err := s.Repos.Log(ctx, app.AppID, "", 1)
	if err != nil {
		return app, err
	}
	if last := latest[0]; !in.Replace && (last.Subject != dropMessage || last.Author != call.Person.Email) {
		return app, api.Errorf(api.CodeNameTaken, "There is an app named %s, which %.100s last changed (%.100q). These files would undo that, so nothing was published.", in.Name, last.Author, last.Subject).
			Then("Choose another name, or choose to replace that app's code.")
	}
	files, err := s.Repos.FS(app.AppID, app.Head)
	if err == nil {
		app.config, err = fs.ReadFile(files, appconfig.FileName)
	}
	return app, err
}

// adopt does to a folder what `ghosty init --existing` does. Files that bring no config keep the app's, which may be nil.
// Who may open the app is never taken from the files, which may be a stranger's.
func adopt(dir, name, workspace string, current []byte) (config appconfig.Config, warnings []api.Warning, err error) {
	file := filepath.Join(dir, appconfig.FileName)
	if _, missing := os.Lstat(file); missing != nil && current != nil {
		if err := os.WriteFile(file, current, 0o644); err != nil {
			return config, nil, err
		}
	}
	if _, err := templates.Adopt(dir, name); err != nil {
		return config, nil, err
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return config, nil, refusal(api.CodeConfigInvalid, "%s is not an ordinary file.", appconfig.FileName)
	}
	if config, err = appconfig.Parse(text); err != nil {
		return config, nil, err
	}
	settings := []buildplan.Setting{{Key: "name", Value: name}, {Key: "workspace", Value: workspace}}
	was := appconfig.Config{Access: appconfig.AccessWorkspace}
	if parsed, err := appconfig.Parse(current); err == nil {
		was = parsed
	} else if config.Access == appconfig.AccessInvited {
		was.Access = config.Access
	}
	// A webhook opens its path, and guards it.
	sameWebhooks := maps.Equal(config.Webhooks, was.Webhooks)
	if !sameWebhooks {
		kept := map[string]appconfig.Webhook{}
		maps.Copy(kept, was.Webhooks)
		settings = append(settings, buildplan.Setting{Key: "webhooks", Value: kept})
	}
	if config.Access != was.Access || !slices.Equal(config.PublicPaths, was.PublicPaths) || !sameWebhooks {
		settings = append(settings, buildplan.Setting{Key: "access", Value: was.Access}, buildplan.Setting{Key: "publicPaths", Value: append([]string{}, was.PublicPaths...)})
		warnings = []api.Warning{{
			Code: "ACCESS_KEPT", Text: "The files ask to change who may open the app, which dropping them does not do.", Next: "To change that, ask your assistant.",
		}}
	}
	if was.BlockAssistants && !config.BlockAssistants {
		settings = append(settings, buildplan.Setting{Key: "blockAssistants", Value: true})
	}
	for _, setting := range settings {
		if text, err = appconfig.Set(text, setting.Key, setting.Value); err != nil {
			return config, nil, err
		}
	}
	if config, err = appconfig.Parse(text); err != nil {
		return config, nil, err
	}
	adoption := buildplan.Adopt(os.DirFS(dir), config)
	text = adoption.Configure(text)
	if config, err = appconfig.Parse(text); err != nil {
		return config, nil, err
	}
	return config, adoption.WarningsAfter(warnings), os.WriteFile(file, text, 0o644)
}
