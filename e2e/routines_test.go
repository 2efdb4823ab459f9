package e2e

import (
	"strings"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/e2e/harness"
)

func TestRoutinesRunOnTimeOnceAndWithoutOverlap(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t, "--sleep-after", "1s")
	dir, _ := p.Owner.Deploy("chores", harness.Files{
		"app.config.json": `{"name": "chores", "routines": [
			{"name": "tick", "schedule": "* * * * *", "path": "/tick"},
			{"name": "endless", "schedule": "0 0 29 2 *", "timezone": "Europe/Madrid", "path": "/endless"},
			{"name": "broken", "schedule": "0 0 29 2 *", "path": "/broken"}]}`,
		"server.js": harness.NodeServer(`
			if (req.method === 'POST') console.log('called by ' + req.headers['x-ghosty-routine'] + ' in minute ' + Math.floor(Date.now() / 60000))
			if (req.url === '/broken') res.statusCode = 500
			if (req.url !== '/endless') res.end()`),
	})
	runs := func(name string) string {
		return p.Owner.OK(dir, "routines", "list").Get(`routines.#(name=="` + name + `").runs.#.status`).Raw
	}

	if failed := p.Owner.Fails(api.CodeRoutineFailed, dir, "routines", "run", "broken"); !strings.Contains(failed.Raw, "status 500") {
		t.Errorf("no cause in %s", failed)
	}
	p.Owner.Fails(api.CodeNotFound, dir, "routines", "run", "nothing")
	harness.Eventually(t, "the schedule to wake the app", func() bool { return strings.Contains(runs("tick"), "succeeded") })

	_, err := client.Call(t.Context(), p.Owner.Client(), api.RunRoutine, api.RunRoutineInput{AppRef: api.AppRef{App: "chores"}, Name: "endless"})
	harness.Check(t, err)
	p.Owner.Fails(api.CodeBusy, dir, "routines", "run", "endless")

	p.Kill()
	p.Start()
	if got := runs("endless"); got != `["failed"]` {
		t.Errorf("the interrupted run is %s", got)
	}
	p.Owner.Fails(api.CodeRoutineFailed, dir, "routines", "run", "broken") // By now a repeat would have been made too.
	seen := map[string]bool{}
	for _, line := range p.Owner.OK(dir, "logs", "--grep", "called by tick").Get("lines").Array() {
		_, minute, _ := strings.Cut(line.String(), "in minute")
		if seen[minute] {
			t.Errorf("the routine ran twice in minute%s", minute)
		}
		seen[minute] = true
	}
	if len(seen) == 0 {
		t.Error("the app was not told which routine called")
	}
}
