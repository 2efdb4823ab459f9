package envvar_test

import (
	"testing"
	"testing/fstest"

	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/buildplan"
	"github.com/ghosty/ghosty/internal/envvar"
)

const (
	vite   = `{"scripts": {"build": "vite build"}, "devDependencies": {"vite": "5"}}`
	server = `{"scripts": {"build": "node build.js && esbuild lib.js", "start": "node server.js"}, "dependencies": {"openai": "4"}}`
)

func find(t *testing.T, name, manifest, file, text string) envvar.Use {
	code := fstest.MapFS{"package.json": {Data: []byte(manifest)}, "index.html": {}}
	if manifest == server {
		code["server.js"] = &fstest.MapFile{}
	}
	code[file] = &fstest.MapFile{Data: []byte(text)}
	plan, err := buildplan.Detect(code, appconfig.Config{})
	if err != nil {
		t.Fatal(err)
	}
	return envvar.Find(code, plan, []string{name})[name]
}

func TestAVariableGetsTheTargetOfWhatReadsIt(t *testing.T) {
	for _, c := range []struct {
		name, manifest, file, text string
		target                     string
		read, public               bool
	}{
		{"VITE_URL", vite, "src/a.ts", "import.meta.env.VITE_URL", "build", true, true},
		{"VITE_URL", server, "client/a.ts", "import.meta.env.VITE_URL", "live,build", true, true},
		{"VITE_TITLE", vite, "index.html", "<title>%VITE_TITLE%</title>", "build", true, true},
		{"GEMINI_API_KEY", vite, "vite.config.ts", "define: {'process.env.API_KEY': JSON.stringify(env.GEMINI_API_KEY)}", "build", true, true},
		{"TOKEN", server, "build.js", "process.env.TOKEN", "build", true, false},
		{"TOKEN", server, "lib.js", "process.env.TOKEN", "live", true, false},
		{"TOKEN", server, "server.js", "const {TOKEN} = process.env", "live", true, false},
		{"NPM_TOKEN", server, ".npmrc", "//registry.example.com/:_authToken=${NPM_TOKEN}", "build", true, false},
		{"TOKEN", server, "src/a.ts", "import {TOKEN} from '$env/static/private'", "build", true, false},
		{"OPENAI_API_KEY", server, "server.js", "new OpenAI()", "live", true, false},
		{"MAIL_HOST", server, "settings.py", "class S(BaseSettings):\n  mail_host: str", "live", true, false},
		{"TOKEN", server, "server.js", "// process.env.TOKEN\nprocess.env.TOKEN_2, process.env.MY_TOKEN", "live", false, false},
		{"TOKEN", server, "tests/a.js", "process.env.TOKEN", "live", false, false},
	} {
		if use := find(t, c.name, c.manifest, c.file, c.text); use.Target() != c.target || (use.File != "") != c.read || use.Public != c.public {
			t.Errorf("%s in %s: %s, %+v", c.text, c.file, use.Target(), use)
		}
	}
}

func TestOnlyAVariableWithNoWayRoundIsRequired(t *testing.T) {
	for text, want := range map[string]bool{
		"const URL = import.meta.env.VITE_X;\ncreateClient(URL)":                      true,
		"fetch(`${import.meta.env.VITE_X}/items`)":                                    true,
		`const url=import.meta.env.VITE_X;if(!url)throw new Error("required")`:        true,
		"const a = import.meta.env.VITE_X\nif (!a || !b) {\n  throw new Error('')\n}": true,
		`const url = import.meta.env.VITE_X || "/api"`:                                false,
		"const url = import.meta.env.VITE_X\n  ?? ''":                                 false,
		`if (import.meta.env.VITE_X) init(import.meta.env.VITE_X)`:                    false,
		"const dsn = import.meta.env.VITE_X\nif (dsn) init(dsn)":                      false,
		"const dsn = import.meta.env.VITE_X\nif (!dsn) return":                        false,
		`const debug = import.meta.env.VITE_X === "true"`:                             false,
		`console.log("Set VITE_X")`:                                                   false,
	} {
		if use := find(t, "VITE_X", vite, "main.js", text); use.Required != want {
			t.Errorf("%s: %+v", text, use)
		}
	}
}
