// Package condition decides what is wrong with an app or a preview. Every view of an app shows this one answer.
package condition

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/hosting/routing"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// Problems lists what is wrong with an environment whose site is in a state, the gravest first.
func Problems(ctx context.Context, db *store.Store, key store.EnvironmentKey, state routing.State) (problems []api.Problem, err error) {
	add := func(code api.Code, deployID, text, next string) {
		problems = append(problems, api.Problem{Warning: api.Warning{Code: code, Text: text, Next: next}, DeployID: deployID})
	}
	if state.Status == api.AppFailing {
		add(api.CodeAppUnavailable, "", "This app keeps stopping. "+state.Crash.Cause, "`ghosty diagnose` says why.")
	}
	failed, err := db.FailedSinceLive(ctx, key)
	if err != nil {
		return nil, fmt.Errorf("list failed deploys: %w", err)
	}
	serving := state.Status != api.AppNotDeployed
	if i := slices.IndexFunc(failed, carriedSecrets); i >= 0 && serving {
		add(api.CodeSecretsNotApplied, failed[i].ID, "The app's restart failed, so it still uses its old secrets, even those that were removed. "+failed[i].Failure.V.Cause,
			"Set a value that works, or deploy code that needs none. If a key has leaked, revoke it where it was issued.")
	}
	if deploy, found := Unshipped(failed); found {
		problems = append(problems, NotLive(deploy, serving))
	}
	if check, err := db.PageCheck(ctx, state.DeployID); err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, fmt.Errorf("find page check: %w", err)
	} else if check.Finding.V.State == api.PageBroken {
		add(api.CodePageError, state.DeployID, "The front page was broken when this version went live.", "`ghosty diagnose` says how.")
	}
	if key.Preview != "" {
		return problems, nil
	}

	if refused, err := db.RefusedConfig(ctx, key.AppID); err == nil {
		add(api.CodeConfigInvalid, "", "The latest deploy was refused, so its code is not live. "+refused.Cause, refused.Next)
	} else if !errors.Is(err, store.ErrNotFound) {
		return nil, fmt.Errorf("find refused config: %w", err)
	}
	if undone, err := db.MissingForLiveCode(ctx, key.AppID); err != nil {
		return nil, fmt.Errorf("find what restores undid: %w", err)
	} else if undone != nil {
		behind := undone.Problem()
		add(api.CodeDataBehindCode, "", behind.Cause, behind.Next)
	}
	return problems, nil
}

// carriedSecrets tells a restart for a change of secrets from one that the server made to rebuild an app.
func carriedSecrets(deploy store.Deploy) bool {
	return deploy.Kind == api.KindRestart && deploy.Email != store.ByServer
}

// Unshipped picks from store.FailedSinceLive the deploy whose code should be live, and is not.
// One that was cancelled or held back shows no fault.
func Unshipped(failed []store.Deploy) (deploy store.Deploy, found bool) {
	i := slices.IndexFunc(failed, func(deploy store.Deploy) bool { return !carriedSecrets(deploy) && !deploy.Withheld() })
	if i < 0 {
		return deploy, false
	}
	return failed[i], true
}

// NotLive describes an Unshipped deploy.
func NotLive(deploy store.Deploy, serving bool) api.Problem {
	text := "The latest deploy failed, so its code is not live."
	if deploy.Kind == api.KindRestart {
		text = "The app could not be rebuilt after a change on the server."
	} else if serving {
		text += " The version before it still is."
	}
	next := fmt.Sprintf("`ghosty diagnose %s` says why. Once that is mended, deploy again.", deploy.ID)
	return api.Problem{Warning: api.Warning{Code: api.CodeDeployFailed, Text: text, Next: next}, DeployID: deploy.ID}
}
