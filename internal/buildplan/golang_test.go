package buildplan_test

import "testing"

func TestGoApps(t *testing.T) {
	const main, build = "// Command x.\npackage main", `go build -trimpath -ldflags="-s -w" `
	builds := func(target string) outcome {
		return outcome{"Go", build + "-o .ghosty/bin/go-app " + target, "go-app", ""}
	}
	check(t, map[string]scenario{
		"at the top":         {files{"go.mod": "", "go.sum": "", "serve.go": main, "index.html": ""}, builds(".")},
		"under cmd":          {files{"go.mod": "", "go.sum": "", "lib.go": "package lib", "gen.go": "//go:build ignore\n\n" + main, "cmd/x/x.go": main}, builds("./cmd/x")},
		"named like the app": {files{"go.mod": "", "go.sum": "", "cmd/server/a.go": main, "cmd/shop/a.go": main}, builds("./cmd/shop")},
		"a workspace":        {files{"go.work": "", "api/go.mod": "", "api/main.go": main}, builds("./api")},
		"no module":          {files{"main.go": main, "page.go": main, "main_test.go": main}, builds("./main.go ./page.go")},
		"no go.sum":          {files{"go.mod": "", "main.go": main}, outcome{"Go", build + "-mod=mod -o .ghosty/bin/go-app .", "go-app", ""}},
		"go run is compiled": {
			files{"go.mod": "", "go.sum": "", "app.config.json": `"start": "go run ./tools/b -v"`},
			outcome{"Go", build + "-o .ghosty/bin/go-app ./tools/b", "go-app -v", ""},
		},
		"a Procfile names the program": {files{"go.mod": "", "go.sum": "", "main.go": main, "Procfile": "web: bin/shop"}, outcome{"Go", build + "-o bin/shop .", "bin/shop", ""}},
		"with pages to build": {
			files{"go.mod": "", "go.sum": "", "main.go": main, "index.html": "", "package.json": manifest(`"build": "vite build"`, "vite")},
			outcome{"Go", "vite build; " + build + "-o .ghosty/bin/go-app .", "go-app", ""},
		},
	})
}
