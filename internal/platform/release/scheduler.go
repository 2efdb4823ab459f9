package release

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"regexp"
	"strings"
)

// Libraries that run timed or queued jobs inside an app's own process.
const (
	nodeSchedulers = `node-cron|cron|croner|node-schedule|toad-scheduler|bree|agenda|@hokify/agenda|@pulsecron/pulse|@breejs/later|` +
		`@nestjs/schedule|@fastify/schedule|fastify-cron|nuxt-cron|nuxt-scheduler|bull|bullmq|pg-boss|graphile-worker`
	pythonSchedulers = `(?:flask[-_]|django[-_])?apscheduler|schedule|scheduler|aioschedule|aiocron|rocketry|fastapi[-_]crons`
	goSchedulers     = `robfig/cron|go-co-op/gocron|jasonlvhit/gocron|reugn/go-quartz|riverqueue/river`
)

// Scheduler names a scheduler library that a release's code depends on, or is empty.
// It reads the manifests at the top of the code and one folder down, where a server beside a front end keeps its own.
func Scheduler(code fs.FS) string {
	folders := []string{""}
	entries, _ := fs.ReadDir(code, ".")
	for _, entry := range entries[:min(len(entries), 200)] {
		if entry.IsDir() {
			folders = append(folders, entry.Name()+"/")
		}
	}
	for _, folder := range folders {
		if name := schedulerIn(code, folder); name != "" {
			return name
		}
	}
	return ""
}

func schedulerIn(code fs.FS, folder string) string {
	if text := readManifest(code, folder+"package.json"); text != nil {
		var manifest struct{ Dependencies map[string]any }
		json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &manifest)
		for name := range strings.SplitSeq(nodeSchedulers, "|") {
			if _, found := manifest.Dependencies[name]; found {
				return name
			}
		}
	}
	const requirement = `(?im)(?:^\x{feff}?|["'])[ \t]*(` + pythonSchedulers + `)[ \t]*(?:[=<>~!\[;#"']|\r?$)`
	for _, manifest := range [][2]string{
		{"requirements.txt", requirement},
		{"pyproject.toml", requirement},
		{"Pipfile", requirement},
		{"go.mod", `(?m)github\.com/(` + goSchedulers + `)\S* \S+\r?$`},
	} {
		if text := readManifest(code, folder+manifest[0]); text != nil {
			if found := regexp.MustCompile(manifest[1]).FindSubmatch(text); found != nil {
				return string(found[1])
			}
		}
	}
	return ""
}

// readManifest returns nil for anything but a regular file of a sensible size.
func readManifest(code fs.FS, name string) []byte {
	if info, err := fs.Stat(code, name); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
		return nil
	}
	text, _ := fs.ReadFile(code, name)
	return text
}
