package workflow

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/remote"
)

// Diagnose asks the platform why an app is failing. It adds what only this computer knows: that the folder was never
// deployed, or has a config or env files that stop it from being sent.
func (e Env) Diagnose(ctx context.Context, in api.DiagnoseInput) (api.Diagnosed, error) {
	diagnosed, err := e.diagnose(ctx, in)
	diagnosed.Diagnosis = stepsWithProgramPath(diagnosed.Diagnosis)
	return diagnosed, err
}

func stepsWithProgramPath(d api.Diagnosis) api.Diagnosis {
	d.Steps = slices.Clone(d.Steps)
	for i, step := range d.Steps {
		d.Steps[i] = WithProgramPath(step)
	}
	return d
}

func (e Env) diagnose(ctx context.Context, in api.DiagnoseInput) (api.Diagnosed, error) {
	t, err := e.Target(ctx)
	if refused := configDiagnosis(err); refused != nil {
		return api.Diagnosed{Diagnosis: *refused, RemainingToday: e.unusedAllowance(ctx, location{})}, nil
	} else if err != nil {
		return api.Diagnosed{}, err
	}
	diagnosed, err := On(ctx, t, api.DiagnoseApp, in)
	if t.Folder == nil || in.DeployID != "" {
		return diagnosed, err
	}
	if api.CodeOf(err) == api.CodeAppNotFound && t.Ref.AppID == "" {
		diagnosed, err = api.Diagnosed{Diagnosis: api.NotDeployed(), RemainingToday: e.unusedAllowance(ctx, t.here)}, nil
	}
	if t.here.problem == nil && (diagnosed.Verdict == api.VerdictHealthy || diagnosed.Verdict == api.VerdictNotDeployed) {
		diagnosed.Diagnosis = *cmp.Or(t.leftBehind(ctx).fatal, &diagnosed.Diagnosis)
	}
	if refused := configDiagnosis(t.here.problem); refused != nil && err == nil {
		if diagnosed.Verdict != api.VerdictHealthy && diagnosed.Verdict != api.VerdictNotDeployed {
			refused.Explanation += " Once that is mended, ask again: what was last deployed has the verdict " + string(diagnosed.Verdict) + "."
		}
		return api.Diagnosed{Diagnosis: *refused, RemainingToday: diagnosed.RemainingToday}, nil
	}
	return diagnosed, err
}

// unusedAllowance is what is left to an app that the platform does not have yet. It is nil if no workspace can be asked.
func (e Env) unusedAllowance(ctx context.Context, here location) *int {
	t, err := e.connect(ctx, &Target{here: here})
	if err != nil {
		return nil
	}
	settings, err := client.Call(ctx, t.Client, api.GetWorkspaceSettings, api.None{})
	if err != nil {
		return nil
	}
	return &settings.DiagnosisAllowance
}

// configDiagnosis is the diagnosis of a CONFIG_INVALID failure, and nil for any other error.
func configDiagnosis(err error) *api.Diagnosis {
	failure, ok := errors.AsType[*api.Error](err)
	if !ok || failure.Code != api.CodeConfigInvalid {
		return nil
	}
	return new(api.RefusedConfig(failure.Message, failure.Next, appconfig.FileName, failure.Line))
}

// withConfigDiagnosis gives a deploy that was refused for its config a diagnosis, like any other that fails.
func withConfigDiagnosis(outcome remote.Outcome, err error) (remote.Outcome, error) {
	if failure, ok := errors.AsType[*api.Error](err); ok && failure.Diagnosis == nil {
		failure.Diagnosis = configDiagnosis(failure)
	}
	return outcome, err
}
