package rules

import (
	"github.com/ghosty/ghosty/api"
)

// nothingFound is the verdict when no rule has one.
func nothingFound(f *Facts) *finding {
	switch {
	case f.Failure != nil:
		return found(api.VerdictUnknown, "%s Ghosty cannot tell why.", f.Failure.Cause).advise("Read what it printed, with %s.", f.readLog())
	case f.WaitingWorker != "":
		return found(api.VerdictUnknown, "The worker %q is not running. It may be about to start, or the server may be short of memory.", f.WaitingWorker).
			advise("Ask again in a minute. If it has not started by then, tell the server's administrator.")
	case f.Unexamined:
		return found(api.VerdictUnknown, "%s was asleep and has not woken yet. It may be slow to start, or the server may be short of memory.", f.subject()).
			advise("Ask again in a minute, or read what it printed, with %s.", f.readLog())
	}
	d := found(api.VerdictHealthy, "%s is serving, passes its health check, and has no recent crash or failing request.", f.subject())
	release := f.Deploy.Build.V.Release
	if release.HasProcess() && release.Web+release.Static == "" {
		d.Explanation = f.subject() + " has no pages, and has not crashed lately."
	}
	if len(release.Workers) > 0 && f.Preview == "" {
		d.Explanation += " Its workers are running."
	}
	d.addPage(f)
	if f.Held != "" && f.Preview == "" {
		d.advise("%s", f.Held)
	}
	if refused := refusedPosts(f.Requests); len(refused) > 0 {
		d.advise(`Ghosty keeps turning away posts from a caller that is not signed in. Only if the person set up a webhook to the path in the evidence, list that under "publicPaths" in app.config.json.`).
			cite(refused[0].evidence())
	}
	if len(f.Refused) > 0 {
		d.advise("Ghosty blocked its connection to %s, which is not on the internet. If it needs that, the server's administrator can allow it with --allow-network.", f.Refused[len(f.Refused)-1])
	}
	return d.advise("If something still looks wrong, make it happen, with `ghosty request PATH` or the request_app tool, and ask again.")
}
