package buildplan

import (
	"cmp"
	"path"
	"slices"
)

// planHTML plans a site that is only files.
func planHTML(a *app) (*Plan, error) {
	if a.serverCode() != "" {
		return nil, nil
	}
	plan := &Plan{Kind: "Static site", Build: nonEmpty(a.config.Install, a.config.Build)}
	if len(plan.Build) > 0 {
		plan.Static, plan.Dev.Build = builtFolders(), Sequence(plan.Build)
		return plan, nil
	}
	folder := a.siteFolder()
	if folder == "" {
		return nil, nil
	}
	plan.Static = []string{folder}
	plan.because("There is %s and no server, so the files are served as they are.", path.Join(folder, "index.html"))
	return plan, nil
}

// siteFolder returns the folder that holds a ready-made site, or "".
func (a *app) siteFolder() string {
	folders := []string{".", "public", "dist", "build", "www", "site", "html", "docs", "src"}
	if i := slices.IndexFunc(folders, func(folder string) bool { return a.has(path.Join(folder, "index.html")) }); i >= 0 {
		return folders[i]
	}
	return ""
}

// builtFolders lists where a build of no known framework may write its site. The last two are also where such a build
// may read it from, so they come after the others.
func builtFolders() []string {
	return []string{"dist", "build", "out", "_site", "www", "public", "."}
}

// serverCode names a file which shows that the folder is more than a static site, or returns "".
// Serving such a folder would publish its source and leave its pages without their server.
func (a *app) serverCode() string {
	_, file := a.unsupportedLanguage()
	return cmp.Or(file, a.first("go.mod", "requirements.txt", "pyproject.toml"), a.backEnd())
}

// backEnd names a file of a server that lives in a subfolder, beside the pages that call it, or returns "".
func (a *app) backEnd() string {
	for _, folder := range []string{"server", "backend", "api", "netlify/functions"} {
		if !a.hasFolder(folder) {
			continue
		}
		if files := a.glob(folder+"/package.json", folder+"/*.py", folder+"/*.go", folder+"/*.php"); len(files) > 0 {
			return files[0]
		}
		for _, file := range a.glob(folder+"/*.js", folder+"/*.ts", folder+"/*.mjs") {
			if containsAny(a.text(file), ".listen(", "res.status(", "res.send(", "Response.json(", "new Response(", "exports.handler", "const handler") {
				return file
			}
		}
	}
	return ""
}
