package buildplan

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

var _ = nodeFramework{
	rank: fullStack, packages: []string{"next"}, describe: next,
	devProgram: "next", appServers: []string{"next start"},
}.register()

func next(p *nodePackage) framework {
	// Assistants add it to Vite apps, for one import.
	if build := p.reach("npm run build"); runs(build, "vite build") && !runs(build, "next") {
		return framework{}
	}
	settings := p.settings("next.config")
	f := framework{name: "Next.js", build: "next build", dev: "next dev", env: []string{"NEXT_TELEMETRY_DISABLED=1"}}
	distDir := setting(settings, "distDir")
	if setting(settings, "output") == "export" || runs(p.reach("npm run build"), "next export") {
		f.name, f.static, f.cache = "Next.js export", nonEmpty(distDir, "out"), ".next/cache"
		return f
	}
	built := path.Clean(cmp.Or(distDir, ".next"))
	// Pages that are regenerated at run time are written among the built ones, not only under cache.
	f.start, f.server, f.cache, f.scratch = "next start", true, built+"/cache", []string{built}
	// Next.js gives the app no way to learn its address, so apps read it from one of these.
	f.env = append(f.env, "NEXT_PUBLIC_APP_URL="+ownURL, "NEXT_PUBLIC_SITE_URL="+ownURL)
	f.afterBuild = func(start string) []string { return standaloneFiles(p, built, start) }
	return f
}

// standaloneFiles copies beside a standalone server the files that Next.js expects a CDN to serve.
func standaloneFiles(p *nodePackage, built, start string) (commands []string) {
	server := path.Join(built, "standalone")
	at := slices.IndexFunc(strings.Fields(start), func(word string) bool { return strings.Contains(word, server) })
	if at < 0 {
		return nil
	}
	// In a workspace the server is some folders further down.
	if _, below, _ := strings.Cut(strings.TrimRight(strings.Fields(start)[at], `"'`), server); strings.HasSuffix(below, "/server.js") {
		server = path.Dir(server + below)
	}
	for _, folder := range []string{built + "/static", "public"} {
		if folder != "public" || p.hasFolder(p.path(folder)) {
			commands = append(commands, `node -e "fs.cpSync(process.argv[1], process.argv[2], {recursive: true})" `+shellWord(folder)+" "+shellWord(path.Join(server, folder)))
		}
	}
	return commands
}
