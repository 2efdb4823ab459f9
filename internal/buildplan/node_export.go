package buildplan

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

// runAsItsBuilderDid makes up for what an export got from its builder's preview, which is a development server.
func (n *nodePlanner) runAsItsBuilderDid() {
	if !n.root.isExport() || n.served != n.root || n.root.config.Build != "" || len(n.plan.Build) == 0 {
		return
	}
	n.allowTypeErrors()
	n.linkMiscasedImports()
	n.servePagesBesideAPI()
}

// allowTypeErrors keeps a type check's errors out of the log too, where they would pass for the cause of a later failure.
func (n *nodePlanner) allowTypeErrors() {
	for i, command := range n.plan.Build {
		if len(calls(command)) == 1 && runs(command, "tsc", "vue-tsc") && runs(strings.Join(n.plan.Build[i+1:], "\n"), "vite build", "tsx script/build.ts") {
			n.plan.Build[i] += ` >/dev/null || echo "The type check did not pass. The build goes on."`
			n.plan.because(`A failure of %q does not stop the build, as it did not stop the app builder's preview. To have it do so, set "build".`, command)
		}
	}
}

// servePagesBesideAPI is for a server that left the app's pages to Vite's development server.
func (n *nodePlanner) servePagesBesideAPI() {
	p := n.root
	if n.framework.name != "Vite" || !p.has("index.html") || p.noWeb || p.config.Start != "" || !runs(n.plan.Start, "node", "tsx", "ts-node") {
		return
	}
	servesPages := func(line string) bool {
		return containsAny(line, "index.html", ".static(", "serveStatic", "/static\"", "/static'", "koa-static", "sirv", "serve-handler", "vite-express", "middlewareMode") &&
			!strings.Contains(strings.ToLower(line), "upload")
	}
	// A folder that the server is built into would publish its code.
	folder := n.framework.static[0]
	if folder == "." || !fs.ValidPath(folder) || strings.Contains(n.plan.Start, folder+"/") || p.search(servesPages).found() {
		return
	}
	routes := []pageRoute{{Folder: folder}, {Prefix: "/api"}, {Prefix: "/socket.io"}}
	mounted := regexp.MustCompile(`\b(?:app|server|fastify|router)\.(?:use|get|all|route)\(\s*["'](/[\w.-]+)`)
	for _, file := range p.serverSources() {
		for _, match := range mounted.FindAllStringSubmatch(strings.Join(p.code(file), "\n"), -1) {
			if route := (pageRoute{Prefix: match[1]}); !slices.Contains(routes, route) {
				routes = append(routes, route)
			}
		}
	}
	n.plan.because("The server does not serve the app's pages, so %s is served at every path that it has no route for.", folder)
	n.plan.servePages(routes)
}

// linkMiscasedImports gives a file the name that it is imported by, where only the letter case differs. macOS and Windows
// take the two for the same.
func (n *nodePlanner) linkMiscasedImports() {
	a := n.root.app
	imported := regexp.MustCompile(`\b(?:from|import)\s*\(?["']((?:\.\.?|@)/[^"'?]+)`)
	aliased := "."
	for _, folder := range []string{"src", "client/src"} {
		if a.hasFolder(folder) {
			aliased = folder
		}
	}
	var links []string
	listings := map[string]map[string]string{}
	for _, file := range a.sourcesOutside() {
		for _, line := range a.code(file) {
			if !containsAny(line, "from ", "import") {
				continue
			}
			match := imported.FindStringSubmatch(line)
			if match == nil {
				continue
			}
			name := path.Join(path.Dir(file), match[1])
			if rest, found := strings.CutPrefix(match[1], "@/"); found {
				name = path.Join(aliased, rest)
			}
			for _, link := range a.linksTo(name, listings) {
				if !slices.Contains(links, link) {
					links = append(links, link)
					n.plan.because("%s imports %s in another letter case than the file has, so the build links the two names.", file, match[1])
				}
			}
		}
	}
	n.plan.Build = append(links, n.plan.Build...)
}

// linksTo returns the commands that make an import's path lead to a file. There are none if it does already, or cannot.
// Listings keeps each folder's names, by their own spelling and by that in lower case.
func (a *app) linksTo(name string, listings map[string]map[string]string) (links []string) {
	dir := "."
	for part := range strings.SplitSeq(name, "/") {
		names := listings[dir]
		if names == nil {
			names = map[string]string{}
			entries, _ := fs.ReadDir(a.files, dir) // What is no folder holds nothing.
			for _, entry := range entries {
				lower := strings.ToLower(entry.Name())
				names[lower] = cmp.Or(names[lower], entry.Name())
				names[entry.Name()] = entry.Name()
			}
			listings[dir] = names
		}
		var actual, wanted string
		for _, extension := range []string{"", ".tsx", ".ts", ".jsx", ".js"} {
			if found := cmp.Or(names[part+extension], names[strings.ToLower(part+extension)]); found != "" && (actual == "" || actual != wanted) {
				actual, wanted = found, part+extension
			}
		}
		if actual == "" {
			return nil
		}
		if actual != wanted {
			links = append(links, fmt.Sprintf("[ -e %[2]s ] || ln -s %[1]s %[2]s", shellWord("./"+actual), shellWord("./"+path.Join(dir, wanted))))
		}
		dir = path.Join(dir, actual)
	}
	return links
}
