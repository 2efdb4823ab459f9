package envvar_test

import (
	"testing"
	"testing/fstest"

	"github.com/ghosty/ghosty/internal/buildplan"
	"github.com/ghosty/ghosty/internal/envvar"
)

func TestWithADockerfileAnyLanguageMayReadAVariable(t *testing.T) {
	code := fstest.MapFS{
		"Dockerfile":    {Data: []byte("FROM php\nARG LICENCE\narg BOTH\nENV BOTH=$BOTH\nRUN --mount=type=secret,id=TOKEN install\n")},
		"src/index.php": {Data: []byte(`<?php getenv("MAIL_KEY");`)},
		"worker.js":     {Data: []byte(`process.env.QUEUE`)},
	}
	want := map[string]string{"LICENCE": "build", "BOTH": "live,build", "TOKEN": "build", "MAIL_KEY": "live", "QUEUE": "live"}
	for name, target := range want {
		if use := envvar.Find(code, &buildplan.Plan{Dockerfile: "Dockerfile"}, []string{name})[name]; use.File == "" || use.Target() != target {
			t.Errorf("%s is used as %+v, want %s", name, use, target)
		}
	}
}
