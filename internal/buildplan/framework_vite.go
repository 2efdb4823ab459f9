package buildplan

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

var _ = nodeFramework{
	rank: bundler, packages: []string{"vite"}, describe: vite,
	devProgram: "vite", fileServers: []string{"vite preview"},
}.register()

func vite(p *nodePackage) framework {
	settings := p.settings("vite.config")
	root, outDir := setting(settings, "root"), cmp.Or(setting(settings, "outDir"), "dist")
	// Vite also runs the tests of many servers. Only a page or a config makes it the app's builder.
	if p.find("index.html", path.Join(root, "index.html")) == "" && !runs(p.reach("npm run build"), "vite build") {
		return framework{}
	}
	f := framework{name: "Vite", build: "vite build", dev: "vite", singlePage: true}
	for _, call := range calls(p.reach("npm run build")) {
		if at := slices.Index(call, "--outDir"); at >= 0 && at+1 < len(call) {
			outDir = call[at+1]
		}
	}
	// Vite reads outDir from the root, but a config that computes the path mostly starts from its own folder.
	f.static = slices.Compact([]string{path.Join(root, outDir), path.Clean(outDir), "dist"})
	if base := setting(settings, "base"); base != "" && base != "/" && !strings.HasPrefix(base, "http") {
		f.rootBase = "--base=/"
	}
	return f
}
