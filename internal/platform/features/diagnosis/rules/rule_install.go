package rules

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

var _ = register(general, installFailed)

const (
	packageName    = `((?:@[\w.-]{1,80}/)?[\w][\w.-]{0,100})`
	unknownPackage = pattern(`404\s+'` + packageName + `@|` + packageName + ` is not in the npm registry|(?:404 [\w ]+- GET|An unexpected error occurred: ")\s*https?://\S+/` + packageName + `(?::| - |$)`)
	unknownVersion = pattern(`No matching version found for ` + packageName + `@|Couldn't find any versions for "` + packageName + `"`)
	unknownToPip   = pattern(`No matching distribution found for ` + packageName)
	staleLockfile  = pattern(`package-lock\.json .*are in sync|OUTDATED_LOCKFILE|lockfile needs to be updated|lockfile would have been modified|EINTEGRITY`)
	conflict       = pattern(`ERESOLVE (?:unable|could not)|ResolutionImpossible|conflicting dependencies`)
	badEntry       = pattern(`\b(EJSONPARSE|EINVALIDTAGNAME|EINVALIDPACKAGENAME|EUNSUPPORTEDPROTOCOL|EBADPLATFORM|EOVERRIDE|ERR_PNPM_SPEC_NOT_SUPPORTED\w*|ERR_PNPM_WORKSPACE_PKG_NOT_FOUND)\b|Invalid (requirement|Version|comparator)|code ENOENT|is not a supported wheel`)
	packageScript  = pattern(`^npm (?:error|ERR!) path \S*node_modules/` + packageName + `$|node_modules/` + packageName + `(?: (?:pre|post)?install: Failed|: Command failed)`)
	nativeBuild    = pattern(`gyp ERR! (?:stack|build error)|Failed (?:building wheel|to build)|pg_config executable not found|subprocess-exited-with-error`)
)

// installFailed is any failure of a package manager. One that must see the whole source runs in the build step.
func installFailed(f *Facts) *finding {
	if !f.building() {
		return nil
	}
	manifest := "package.json"
	if f.report.has(unknownToPip+`|^ERROR: |pip`) && f.Code.first("requirements.txt", "pyproject.toml") != "" {
		manifest = f.requirementsFile()
	}
	// listed points at a package in the manifest.
	listed := func(line, name string) api.Evidence {
		where := f.Code.find(manifest, `"`+name+`"`, name)
		return api.Evidence{File: where.File, Line: where.Line, Text: line}
	}
	if line, name := f.report.find(unknownVersion); line != "" {
		return found(api.VerdictInstallFailed, "The package %s has no version like the one that the app asks for.", name[0]).
			fix("Ask in package.json for a version of %s that exists: `npm view %[1]s versions` lists them.", name[0]).cite(listed(line, name[0]))
	}
	if line, name := f.report.find(unknownPackage); line != "" {
		return found(api.VerdictInstallFailed, "The registry has no package called %s, or it is private.", name[0]).
			fix("Correct the name %s in package.json, or remove it. For a private package, add //HOST/:_authToken=${NPM_TOKEN} to the app's .npmrc, and store the token with `ghosty secrets set NPM_TOKEN --target build`.", name[0]).cite(listed(line, name[0]))
	}
	if line, name := f.report.find(unknownToPip); line != "" {
		return found(api.VerdictInstallFailed, "No release of the package %s matches what the app asks for and the server's Python.", name[0]).
			fix("Correct the name or the version of %s in %s. Remove it if it is part of Python, or only for Windows or macOS.", name[0], manifest).cite(listed(line, name[0]))
	}
	if line, _ := f.report.find(staleLockfile); line != "" {
		return found(api.VerdictInstallFailed, "The lockfile does not agree with package.json.").
			fix("Run the package manager's install command in the app's folder, such as `npm install`, which updates the lockfile.").cite(api.Evidence{Text: line})
	}
	if line, _ := f.report.find(conflict); line != "" {
		detail, _ := f.report.find(`^npm (?:error|ERR!) peer |Cannot install `)
		return found(api.VerdictInstallFailed, "Two of the app's packages need versions of a third that exclude each other.").
			fix("In %s, change the version of one of the packages that the evidence names, so that they agree.", manifest).
			cite(api.Evidence{Text: detail}, api.Evidence{Text: line})
	}
	if line, _ := f.report.find(nativeBuild); line != "" {
		return found(api.VerdictInstallFailed, "One of the app's packages has to be compiled while it is installed, and that failed.").
			fix("In %s, ask for its latest version, or for one that comes compiled, such as psycopg2-binary for psycopg2. Find which it is with %s.", manifest, f.readLog()).cite(api.Evidence{Text: line})
	}
	if !f.failedAt(store.StageInstall) {
		return failedInstallScript(f)
	}
	if line, _ := f.report.find(badEntry); line != "" || slices.ContainsFunc(f.report, f.choseHostOf) {
		return found(api.VerdictInstallFailed, "%s", f.Failure.Cause).
			fix("Correct the entry of %s that the evidence is about. There is more with %s.", manifest, f.readLog()).cite(api.Evidence{Text: line}, f.error())
	}
	if line, name := report(f.Output).find(packageScript); line != "" {
		return found(api.VerdictInstallFailed, "The install script of the package %s failed.", name[0]).
			fix("Read what it printed, with %s. It may need a variable, a program that the server lacks, or a later version of %s.", f.readLog(), name[0]).cite(listed(line, name[0]), f.error())
	}
	return found(api.VerdictUnknown, "%s Ghosty cannot tell why.", f.Failure.Cause).advise("Read what it printed, with %s.", f.readLog()).cite(f.error())
}

// failedInstallScript is one of the app's own install scripts or its install command, which run in the build step.
// It is to blame if there is no other build, or if the error is in a file that it runs.
func failedInstallScript(f *Facts) *finding {
	if f.report.has(buildFailed + "|" + compilerError) {
		return nil
	}
	scripts := gjson.Get(strings.Join(f.Code.lines("package.json"), "\n"), "scripts")
	noBuild, file := !scripts.Get("build").Exists() && f.config().Build == "", f.error().File
	for _, hook := range []string{"preinstall", "install", "postinstall"} {
		if script := scripts.Get(hook).String(); script != "" && (noBuild || file != "" && strings.Contains(script, file)) {
			d := found(api.VerdictInstallFailed, "The %q script in package.json failed, with exit status %d.", hook, f.Failure.ExitCode)
			return f.mend(d).cite(f.Code.find("package.json", `"`+hook+`"`))
		}
	}
	if noBuild && f.config().Install != "" {
		d := found(api.VerdictInstallFailed, `The "install" command in app.config.json failed, with exit status %d.`, f.Failure.ExitCode)
		return f.mend(d).cite(f.Code.find(appconfig.FileName, `"install"`))
	}
	return nil
}
