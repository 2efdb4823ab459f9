package buildplan_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestWorkersRunBesideAWebProcessOrAlone(t *testing.T) {
	const listens, main = `require("http").createServer().listen(process.env.PORT)`, "package main"
	for name, c := range map[string]struct {
		app files
		// want is the start command, the static folders, the workers and the routines.
		want string
	}{
		"a Procfile as Windows saves it": {
			files{"package.json": "{}", "Procfile": "\ufeffweb: node web.js\r\n\r\n# jobs\r\nworker: node worker.js\r\nclock:node clock.js\r\nconsole: node\r\nrelease: node r.js"},
			"node web.js [] map[clock:node clock.js worker:node worker.js] map[]",
		},
		"the config outranks it": {files{"Procfile": "web: ./a\nworker: ./b", "app.config.json": `"workers": {"bot": "./c"}`}, "./a [] map[bot:./c] map[]"},
		"an empty list has none": {files{"Procfile": "web: ./a\nworker: ./b", "app.config.json": `"workers": {}`}, "./a [] map[] map[]"},
		"a script alone":         {files{"Procfile": "worker: ./work"}, " [] map[worker:./work] map[]"},
		"a bot that is also the start script": {
			files{"package.json": manifest(`"start": "node ."`, "discord.js", "express"), "index.js": listens, "Procfile": "worker: node index.js"},
			" [] map[worker:node index.js] map[]",
		},
		"a bot run through npm": {
			files{"package.json": manifest(`"start": "nodemon bot.js"`, "discord.js"), "bot.js": "", "Procfile": "worker: npm start"},
			" [] map[worker:node bot.js] map[]",
		},
		"a detected server": {
			files{"package.json": manifest("", "express"), "server.js": listens, "app.config.json": `"workers": {"mail": "node mail.js"}`},
			"node server.js [] map[mail:node mail.js] map[]",
		},
		"a start script of its own": {
			files{"package.json": manifest(`"start": "json-server db.json"`, "json-server"), "app.config.json": `"workers": {"mail": "node mail.js"}`},
			"json-server db.json [] map[mail:node mail.js] map[]",
		},
		"a Go server with a routine": {
			files{"go.mod": "", "main.go": main + "\nimport \"github.com/gin-gonic/gin\"", "app.config.json": `"routines": [{"name": "r", "schedule": "@daily", "command": "go-app tidy"}]`},
			"go-app [] map[] map[r:go-app tidy]",
		},
		"pages and a worker": {files{"public/index.html": "", "app.config.json": `"workers": {"mail": "node mail.js"}`}, " [public] map[mail:node mail.js] map[]"},
		"a Python bot":       {files{"requirements.txt": "discord.py", "main.py": "run()", "Procfile": "worker: python3 main.py"}, " [] map[worker:python3 main.py] map[]"},
		"only a routine": {
			files{"requirements.txt": "requests", "report.py": "", "app.config.json": `"routines": [{"name": "r", "schedule": "@daily", "command": "python report.py"}]`},
			" [] map[] map[r:python report.py]",
		},
		"Go programs": {
			files{"go.mod": "", "cmd/server/main.go": main + "\nvar _ = http.ListenAndServe", "cmd/jobs/main.go": main, "Procfile": "a: bin/jobs -v\nb: go run ./cmd/jobs"},
			"go-app [] map[a:go-a -v b:go-b] map[]",
		},
		"a Go bot": {files{"go.mod": "", "main.go": main, "Procfile": "worker: go run ."}, " [] map[worker:go-worker] map[]"},
	} {
		t.Run(name, func(t *testing.T) {
			plan := c.app.plan(t)
			if got := fmt.Sprint(plan.Start, " ", plan.Static, plan.Workers, plan.Routines); got != c.want || len(plan.Warnings) > 0 {
				t.Errorf("got %q with %v, want %q", got, plan.Warnings, c.want)
			}
			if commands := strings.Join(plan.Commands(), " "); strings.Contains(commands, "node") && len(plan.Toolchains) == 0 {
				t.Errorf("nothing runs %s", commands)
			}
		})
	}
}

func TestAProcfileLineThatCannotBeAWorkerIsRefused(t *testing.T) {
	if _, err := (files{"Procfile": "web: ./a\nmy worker: ./b"}).detect(t); err == nil || !strings.Contains(err.Error(), `"my worker" cannot be the name of a worker`) {
		t.Errorf("got %v", err)
	}
}

func TestAMainFileThatIsNotRunIsNamed(t *testing.T) {
	plan := files{"requirements.txt": "", "main.py": "run()", "Procfile": "worker: python bot.py"}.plan(t)
	if plan.Start != "" || len(plan.Warnings) != 1 || !strings.Contains(plan.Warnings[0].Text, `"python main.py" is not run`) {
		t.Errorf("it starts %q, with %v", plan.Start, plan.Warnings)
	}
}
