package buildplan_test

import (
	"strings"
	"testing"

	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/buildplan"
)

func TestADockerfileIsUsedOnlyIfNamedOrNothingElseCanBuild(t *testing.T) {
	node := files{"package.json": manifest(startScript), "server.js": "", "Dockerfile": "FROM node"}
	for _, test := range []struct {
		folder files
		want   string
	}{
		{node, ""},
		{files{"index.html": "", "Dockerfile": ""}, ""},
		{node.with(files{"web/Dockerfile": "", "app.config.json": `"dockerfile": ".\\web\\Dockerfile"`}), "web/Dockerfile"},
		{files{"Containerfile": ""}, "Containerfile"},
		{files{"Gemfile": "", "Procfile": "web: bundle exec puma", "Dockerfile": ""}, "Dockerfile"},
		{files{"api/package.json": "{}", "Dockerfile": ""}, "Dockerfile"},
	} {
		if plan := test.folder.plan(t); plan.Dockerfile != test.want || test.want != "" && plan.Start != "" {
			t.Errorf("%v is built with %q and starts %q", test.folder, plan.Dockerfile, plan.Start)
		}
	}
	for want, folder := range map[string]files{
		"not valid JSON":                      node.with(files{"package.json": "{\n,}"}),
		"Write a Dockerfile":                  {"pom.xml": ""},
		`names "gone"`:                        node.with(files{"app.config.json": `"dockerfile": "gone"`}),
		`"db" becomes "database": "postgres"`: {"compose.yaml": "services:\n  db:\n    image: postgres:17"},
	} {
		if _, err := folder.detect(t); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}

	if plan, err := buildplan.DetectLocal(node.fs(), appconfig.Config{Dockerfile: "Dockerfile"}); err != nil || plan.Dev.Command == "" {
		t.Errorf("a Node app with a Dockerfile runs locally as %+v, %v", plan, err)
	}
	if _, err := buildplan.DetectLocal(files{"Dockerfile": ""}.fs(), appconfig.Config{}); err == nil || !strings.Contains(err.Error(), "ghosty preview") {
		t.Errorf("an app with only a Dockerfile: %v", err)
	}
}

func TestAdoptionChoosesADockerfileThatDoesMoreThanDetection(t *testing.T) {
	node := files{"package.json": manifest(startScript), "server.js": ""}
	for dockerfile, chosen := range map[string]bool{
		"FROM node\nRUN apk add --no-cache libc6-compat && npm ci\nCMD npm start":         false,
		"FROM node\n# RUN apt-get install ffmpeg":                                         false,
		"FROM node\r\nRUN apt-get update && apt-get -y install \\\r\n curl \\\r\n ffmpeg": true,
		"FROM node\nVOLUME /data":                                                         true,
		"FROM node\nENTRYPOINT [\"./start.sh\"]":                                          true,
	} {
		if settings, _ := node.with(files{"Dockerfile": dockerfile}).adopt(t); (settings["dockerfile"] == `"Dockerfile"`) != chosen {
			t.Errorf("%q gives %v", dockerfile, settings)
		}
	}
}

func TestAdoptionSaysWhatEachComposeServiceBecomes(t *testing.T) {
	_, warnings := files{"Dockerfile": "FROM php", "docker-compose.yml": `
services:
  web: {build: ., ports: ["80:80"], volumes: ["uploads:/uploads"]}
  queue: {build: {context: ./}, command: php worker.php}
  admin: {build: ./admin}
  cache: {image: "redis:7"}
  search: {image: getmeili/meilisearch}
`}.adopt(t)
	for _, want := range []string{`"web" becomes this app, and a VOLUME`, `"queue" becomes an entry of "workers"`, `in "admin"`, "a hosted redis", "FROM getmeili/meilisearch"} {
		if !strings.Contains(warnings, want) {
			t.Errorf("%s is missing from %s", want, warnings)
		}
	}
}
