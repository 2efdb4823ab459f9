package rules

import (
	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
)

var _ = register(certain, noDeploy)

// noDeploy answers when no deploy has ended that could be judged.
func noDeploy(f *Facts) *finding {
	switch refused := f.RefusedConfig; {
	case refused != nil:
		problem := "The latest code was refused, so nothing was deployed. " + refused.Cause
		return &finding{Diagnosis: api.RefusedConfig(problem, refused.Next, appconfig.FileName, refused.Line)}
	case f.Deploy.ID == "":
		return &finding{Diagnosis: api.NotDeployed()}
	case f.Deploy.Withheld():
		return found(api.VerdictUnknown, "%s", f.Failure.Cause).fix("%s", f.Failure.Next)
	case !f.Deploy.Status.Ended():
		return found(api.VerdictUnknown, "The deploy %s is still %s, so there is nothing to judge yet.", f.Deploy.ID, f.Deploy.Status).
			advise("Wait for it with the wait_for_deploy tool, or watch `ghosty deploys`. If it fails, its result says why.")
	}
	return nil
}
