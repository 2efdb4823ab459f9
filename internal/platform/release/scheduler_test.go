package release

import (
	"testing"
	"testing/fstest"
)

func TestSchedulerLibrariesAreFoundInEachLanguagesManifest(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"package.json", `{"dependencies": {"express": "5", "node-cron": "^4"}}`, "node-cron"},
		{"server/package.json", "\ufeff" + `{"dependencies": {"@nestjs/schedule": "6"}}`, "@nestjs/schedule"},
		{"package.json", `{"scripts": {"cron": "x"}, "dependencies": {"scheduler": "1", "cron-parser": "1"}}`, ""},
		{"requirements.txt", "flask\r\nAPScheduler==3.10.4\r\n", "APScheduler"},
		{"requirements.txt", "flask\r\nschedule\r\n", "schedule"},
		{"requirements.txt", "# schedule\nschedule-parser\n", ""},
		{"pyproject.toml", "[project]\ndependencies = [\"flask\", \"flask-apscheduler>=1\"]\n", "flask-apscheduler"},
		{"Pipfile", "[packages]\nrocketry = \"*\"\n", "rocketry"},
		{"go.mod", "module x\n\nrequire github.com/robfig/cron/v3 v3.0.1\n", "robfig/cron"},
		{"go.mod", "module x\n\nrequire github.com/robfig/cron/v3 v3.0.1 // indirect\n", ""},
	} {
		if got := Scheduler(fstest.MapFS{c.file: {Data: []byte(c.text)}}); got != c.want {
			t.Errorf("%s with %q: got %q, want %q", c.file, c.text, got, c.want)
		}
	}
}
