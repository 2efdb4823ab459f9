package rules_test

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/features/diagnosis/rules"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

func judgeFile(stage store.Stage, file, text, output string) api.Diagnosis {
	return rules.Judge(&rules.Facts{
		Deploy: store.Deploy{ID: "dep-1", Status: api.Failed}, Failure: &store.Failure{Stage: stage, ExitCode: 1}, Output: strings.Split(output, "\n"),
		Code: rules.NewCode(fstest.MapFS{file: {Data: []byte(text)}}, []string{file}),
	})
}

func TestAnAppsOwnCheckNamesTheVariableInAnyWords(t *testing.T) {
	const thrown = "\n    at Object.<anonymous> (/app/a.js:2:9)"
	for _, c := range []struct{ file, text, output, missing string }{
		{"a.js", "if (!process.env.HOOK) { console.error('Please configure HOOK first'); process.exit(1) }", "Please configure HOOK first", "HOOK"},
		{"a.js", "const t = process.env.BOT\nif (!t) {\nconsole.log('falta la clave')\nprocess.exit(1)\n}", "falta la clave", "BOT"},
		{"a.js", "if (!process.env.SHEET_ID)\n  throw new Error('incomplete')", "Error: incomplete" + thrown, "SHEET_ID"},
		{"a.js", "\nassert(process.env.JWT)", "AssertionError [ERR_ASSERTION]: falsy" + thrown, "JWT"},
		{"a.js", "for (const k of ['SMTP_HOST'])\n  if (!process.env[k]) throw new Error('Missing ' + k)", "Error: Missing SMTP_HOST" + thrown, "SMTP_HOST"},
		{"a.go", "key := os.Getenv(\"MAPS\")\nif key == \"\" {\n\tlog.Fatal(\"no way to reach maps\")\n}", "2027/01/02 07:00:00 no way to reach maps", "MAPS"},
		{"a.py", "if not os.getenv('MAPS'):\n    sys.exit('no way to reach maps')", "no way to reach maps", "MAPS"},
		{"a.js", "if (!process.env.DEBUG) quiet()\nthrow new Error('boom')", "Error: boom" + thrown, ""},
		{"a.js", "if (process.env.DEBUG || broken) {\n  throw new Error('boom')\n}", "Error: boom" + thrown, ""},
		{"a.js", "if (!process.env.CACHE) {\n} else {\n  console.log('cache is broken')\n}", "cache is broken", ""},
	} {
		d := judgeFile(store.StageStart, c.file, c.text, c.output)
		named := d.Verdict == api.VerdictMissingSecret && strings.Contains(d.Explanation, "needs "+c.missing+",")
		if c.missing == "" && d.Verdict != api.VerdictCrashOnStart || c.missing != "" && !named {
			t.Errorf("%s: got %s: %s", c.text, d.Verdict, d.Explanation)
		}
	}
}

func TestAFailingInstallScriptIsAFailedInstall(t *testing.T) {
	d := judgeFile(store.StageBuild, "package.json", `{"scripts": {"postinstall": "exit 1"}}`, "")
	if d.Verdict != api.VerdictInstallFailed || !slices.ContainsFunc(d.Evidence, func(e api.Evidence) bool { return e.File == "package.json" }) {
		t.Errorf("got %+v", d)
	}
	if d := judgeFile(store.StageBuild, "package.json", `{"scripts": {"postinstall": "true", "build": "exit 1"}}`, ""); d.Verdict != api.VerdictBuildError {
		t.Errorf("with a build script, got %+v", d)
	}
	facts := &rules.Facts{Deploy: store.Deploy{ID: "dep-1", Status: api.Failed}, Failure: &store.Failure{Stage: store.StageBuild, ExitCode: 1}}
	facts.Deploy.Build.V.Config.Install = "exit 1"
	if d := rules.Judge(facts); d.Verdict != api.VerdictInstallFailed {
		t.Errorf("with an install command, got %+v", d)
	}
}

func TestNpmsAdviceDoesNotHideAMissingScript(t *testing.T) {
	output := "npm error Missing script: \"serve\"\nnpm error\nnpm error Did you mean this?\nnpm error   npm start # Start a package\n" +
		"npm error\nnpm error To see a list of scripts, run:\nnpm error   npm run\nnpm error A complete log of this run can be found in: /tmp/log"
	if d := judgeFile(store.StageStart, "package.json", "{}", output); d.Verdict != api.VerdictNoStartCommand {
		t.Errorf("got %+v", d)
	}
}
