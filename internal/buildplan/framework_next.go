package buildplan

import "cmp"

var _ = nodeFramework{
	rank: fullStack, packages: []string{"next"}, describe: next,
	devProgram: "next", appServers: []string{"next start"},
}.register()

func next(p *nodePackage) framework {
	settings := p.settings("next.config")
	f := framework{name: "Next.js", build: "next build", dev: "next dev", env: []string{"NEXT_TELEMETRY_DISABLED=1"}}
	distDir := setting(settings, "distDir")
	if setting(settings, "output") == "export" || runs(p.reach("npm run build"), "next export") {
		f.name, f.static, f.cache = "Next.js export", nonEmpty(distDir, "out"), ".next/cache"
		return f
	}
	built := cmp.Or(distDir, ".next")
	// Pages that are regenerated at run time are written among the built ones, not only under cache.
	f.start, f.server, f.cache, f.scratch = "next start", true, built+"/cache", []string{built}
	return f
}
