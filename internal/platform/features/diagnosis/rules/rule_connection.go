package rules

import "github.com/ghosty/ghosty/api"

var _ = register(likely, refusedConnection)

// Call is a call to another app's capability that was refused.
type Call struct {
	Target, Capability string
	// Refusal is what the same call would get now. It is nil once the connection is approved.
	Refusal *api.Error
}

// refusedConnection is an app that calls another without leave, whether it then fails or hides the refusal.
func refusedConnection(f *Facts) *finding {
	failing := f.Failure != nil || f.FailedRequest != nil
	// The version that serves writes to the same log, and no answer to a call causes these.
	if f.report.has(`^(ReferenceError|NameError|IndentationError|ImportError|SyntaxError)\b`) && !f.report.has(`JSON`) {
		return nil
	}
	for _, call := range f.Calls {
		var d *finding
		switch {
		case call.Refusal != nil:
			d = found(api.VerdictConnectionNotApproved, "%s", call.Refusal.Message).advise("%s", call.Refusal.Next)
		case failing && call.Target == api.IntegrationsTarget:
			d = found(api.VerdictConnectionNotApproved, "%s failed when it was refused the integration %s. The same call would pass now.", f.subject(), call.Capability)
		case failing:
			d = found(api.VerdictConnectionNotApproved, "%s failed when it was refused the capability %s of %s. That connection has been approved since.", f.subject(), call.Capability, call.Target)
		default:
			continue
		}
		if d.changesCode = !f.Deploy.WentLive; f.Deploy.WentLive {
			d.advise("Try the app again. An approved connection works at once, with no deploy.")
		}
		return d.cite(f.Code.search("/"+call.Target+"/"+call.Capability), f.error())
	}
	return nil
}
