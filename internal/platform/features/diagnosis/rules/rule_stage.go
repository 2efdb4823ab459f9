package rules

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

var _ = register(fallback, failedStage)

// failedStage says where the deploy or the app failed, when no rule knew why.
func failedStage(f *Facts) *finding {
	switch {
	case f.failedAt(store.StageBuild):
		return buildError(f)
	case f.failedAt(store.StageStart) && f.Failure.Worker != "" && f.Failure.ExitCode == 0:
		return found(api.VerdictCrashOnStart, "%s", f.Failure.Cause).fix("%s", f.Failure.Next).cite(f.error())
	case f.failedAt(store.StageListen, store.StageStart) && f.Failure.ExitCode == 0 && !entry(f.report).hasTrace():
		return notListening(f)
	case f.failedAt(store.StageListen):
		return f.mend(notListening(f))
	case f.failedAt(store.StageHealth):
		return unhealthy(f)
	case f.failedAt(store.StageStart):
		return f.mend(found(api.VerdictCrashOnStart, "%s crashed while starting, with exit status %d.", f.subject(), f.Failure.ExitCode))
	case f.failedAt(store.StageRun) && f.Crashes > 1:
		return f.mend(found(api.VerdictRuntimeError, "%s starts and then stops by itself, %d times in a row so far. The last exit status was %d.", f.subject(), f.Crashes, f.Failure.ExitCode))
	case f.failedAt(store.StageRun):
		return f.mend(found(api.VerdictRuntimeError, "%s stopped by itself with exit status %d, and Ghosty starts it again when it is needed.", f.subject(), f.Failure.ExitCode))
	}
	return nil
}

// codeFault is the verdict for a mistake in the app's own code, by when it showed.
func (f *Facts) codeFault() api.Verdict {
	switch {
	case f.building():
		return api.VerdictBuildError
	case f.failedAt(store.StageMigrate):
		return api.VerdictMigrationFailed
	case f.failedAt(store.StageStart, store.StageListen):
		return api.VerdictCrashOnStart
	case f.failedAt(store.StageHealth) && !f.Deploy.WentLive:
		return api.VerdictHealthCheckFailed
	default:
		return api.VerdictRuntimeError
	}
}

// mend adds the report's error to a finding, and the step of mending it.
func (f *Facts) mend(d *finding) *finding {
	evidence := f.error()
	switch {
	case evidence.Text == "":
		return d.fix("It printed no error. Make the code print what goes wrong, or run `ghosty dev` and watch it fail there.")
	case place(evidence, "") == "":
		d.fix("Mend the error that the evidence quotes. See what led to it with %s.", f.readLog())
	default:
		d.fix("Open %s, and mend the error that the evidence quotes.", place(evidence, ""))
	}
	if hint := hintFor(evidence.Text); hint != "" {
		d.fix("%s", hint)
	}
	return d.cite(evidence)
}

// hintFor adds what the message of a common mistake leaves out.
func hintFor(message string) string {
	switch {
	case pattern(`import statement outside a module|require is not defined in ES module|__dirname is not defined|ERR_REQUIRE_ESM`).matches(message):
		return `The code mixes import and require. Use one: import needs "type": "module" in package.json, and require and __dirname need it absent.`
	case pattern(`Missing parameter name at`).matches(message):
		return "Express 5 refuses a route with a bare *. Write '/{*rest}' in its place."
	case pattern(`EADDRINUSE|(?i:address already in use)`).matches(message):
		return "The app has its network to itself, so it is opening the same port twice. Listen once, on the port in PORT."
	case pattern(`ENOENT|(?i:no such file or directory)|FileNotFoundError`).matches(message):
		return "Only the app's folder ships, without .env files or what .gitignore lists, and names on the server are case-sensitive."
	}
	return ""
}

func buildError(f *Facts) *finding {
	d := f.mend(found(api.VerdictBuildError, "%s", f.Failure.Cause))
	for _, line := range f.report {
		if compilerError.matches(line) && len(d.Evidence) < 5 {
			d.cite(f.quote(line))
		}
	}
	return d
}

func notListening(f *Facts) *finding {
	d := found(api.VerdictNotListening, "%s", f.Failure.Cause)
	if export := f.Code.search("export default app", "module.exports = app"); export.File != "" && f.Code.search(".listen(").File == "" {
		return d.fix("%s exports the server and never starts it. Add app.listen(process.env.PORT) there.", place(export, "The code")).cite(export)
	}
	if guard := f.Code.search(`NODE_ENV !== 'production'`, `NODE_ENV !== "production"`); f.Code.find(guard.File, ".listen(").Line > guard.Line {
		d.fix("Check the condition in %s: NODE_ENV is production here, and the app must listen then too.", place(guard, "the code")).cite(guard)
	}
	return d.fix("Make the start command run a web server that keeps listening on the port in the PORT variable.").
		fix(`If it is a bot or another program that serves no pages, name its command under "workers" in app.config.json instead, as in "workers": {"bot": "node bot.js"}.`).
		fix(`If the app is only files for a browser, set "static" in app.config.json to their folder instead.`)
}

func unhealthy(f *Facts) *finding {
	path, status := cmp.Or(f.config().HealthCheck, "/"), f.Failure.HealthStatus
	setting := f.Code.find(appconfig.FileName, `"healthCheck"`)
	cause := fmt.Sprintf("%s is running, but answers its health check, GET %s, with status %d.", f.subject(), path, status)
	if status == 0 {
		cause = fmt.Sprintf("%s is running, but no longer answers its health check, GET %s.", f.subject(), path)
	}
	d := found(api.VerdictHealthCheckFailed, "%s", cmp.Or(f.Failure.Cause, cause))
	switch {
	case status == 0:
		d.fix("Make the app answer GET %s over plain HTTP, since Ghosty adds the HTTPS. Look for a handler that never ends its response, or a loop that never ends.", path).cite(f.error())
	case status == http.StatusNotFound:
		d.fix(`Add a route for %s that answers 200, or change "healthCheck" in app.config.json to a path that the app has.`, path)
	case status < http.StatusInternalServerError:
		d.fix(`The check has no cookie of the app's own and follows no redirect. Make %s answer it with 200, or change "healthCheck" in app.config.json to a path that does.`, path)
	default:
		if f.mend(d); f.config().Access == appconfig.AccessPublic && f.Preview == "" {
			d.fix(`The app is public, so the check comes as strangers do, with no X-Ghosty-User headers. Make %s work without them, or make the app private.`, path)
		}
	}
	return d.cite(setting)
}
