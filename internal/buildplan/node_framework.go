package buildplan

import "fmt"

// framework is what a Node framework does when the app's scripts do not say. Its paths are relative to the package.
type framework struct {
	name string
	// evidence is the dependency that gave it away.
	evidence string
	build    string
	// rootBase is added to the build command when the site was set up to live below a path, as on GitHub Pages.
	rootBase string
	dev      string

	// A framework has a start command, or static folders, or neither if the app's own server file starts it.
	start      string
	static     []string
	singlePage bool
	// server is true if the app must never be shipped as static files.
	server bool
	// problem is why the framework cannot run here as it is set up. A start command of the app's own outranks it.
	problem *Error

	env, buildEnv []string
	cache         string
	scratch       []string
}

// isApp reports whether the framework knows how to serve the package with no script.
func (f framework) isApp() bool { return f.start != "" || f.static != nil }

// framework recognises the package's framework. Those built on others come first: nearly all of them depend on Vite.
func (p *nodePackage) framework() framework {
	for _, candidate := range []struct {
		packages []string
		describe func(*nodePackage) framework
	}{
		{[]string{"next"}, next},
		{[]string{"nuxt"}, nuxt},
		{[]string{"@sveltejs/kit"}, svelteKit},
		{[]string{"astro"}, astro},
		{[]string{"@react-router/dev"}, reactRouter},
		{[]string{"@remix-run/dev"}, remix},
		{[]string{"@angular/cli"}, angular},
		{[]string{"@nestjs/core"}, nest},
		{[]string{"@tanstack/react-start", "@tanstack/start", "@solidjs/start", "nitro", "nitropack"}, nitro},
		{[]string{"@builder.io/qwik-city", "vike", "waku", "wrangler"}, ownServer},
		{[]string{"react-scripts"}, createReactApp},
		{[]string{"vite"}, vite},
	} {
		if evidence := p.uses(candidate.packages...); evidence != "" {
			found := candidate.describe(p)
			found.evidence = evidence
			if found.name != "" {
				return found
			}
		}
	}
	for _, generator := range siteGenerators {
		if p.uses(generator.evidence) != "" {
			return generator
		}
	}
	return p.serverLibrary()
}

// siteGenerators always write a static site to one place.
var siteGenerators = []framework{
	{name: "Docusaurus", evidence: "@docusaurus/core", build: "docusaurus build", static: []string{"build"}},
	{name: "Gatsby", evidence: "gatsby", build: "gatsby build", static: []string{"public"}},
	{name: "Eleventy", evidence: "@11ty/eleventy", build: "eleventy", static: []string{"_site", "dist", "public"}},
	{name: "VitePress", evidence: "vitepress", static: []string{".vitepress/dist", "docs/.vitepress/dist"}},
	{name: "Vue CLI", evidence: "@vue/cli-service", build: "vue-cli-service build", static: []string{"dist"}, singlePage: true},
	{name: "Expo", evidence: "expo", build: "expo export --platform web", static: []string{"dist"}, singlePage: true},
}

// serverLibrary recognises the libraries that an app's own server file is written with.
func (p *nodePackage) serverLibrary() framework {
	names := map[string]string{"express": "Express", "fastify": "Fastify", "hono": "Hono", "koa": "Koa", "@hapi/hapi": "hapi"}
	evidence := p.uses("express", "fastify", "hono", "koa", "@hapi/hapi")
	_, atRunTime := p.Dependencies[evidence]
	return framework{name: names[evidence], evidence: evidence, server: atRunTime}
}

// nitro describes the frameworks that build a server with Nitro.
func nitro(*nodePackage) framework {
	return framework{name: "Nitro", start: "node .output/server/index.mjs", server: true}
}

// ownServer describes the frameworks whose server depends on the host they were set up for.
func ownServer(p *nodePackage) framework {
	if p.uses("@builder.io/qwik-city", "vike", "waku") != "" {
		return framework{name: "server-rendered", server: true}
	}
	// Wrangler also uploads static sites. Only a config with "main" has a worker.
	config := p.text(p.path(p.find("wrangler.jsonc", "wrangler.json", "wrangler.toml")))
	if !containsAny("\n"+config, `"main"`, "\nmain") {
		return framework{}
	}
	return framework{name: "Cloudflare Workers", server: true, problem: &Error{
		Problem: "This app is written for Cloudflare Workers, and Ghosty runs Node servers.",
		Fix:     `Serve it with Node (Hono has @hono/node-server for that), and add a "start" script to package.json that runs it.`,
	}}
}

func wrongAdapter(adapter, wanted, file string) *Error {
	return &Error{
		Problem: fmt.Sprintf("The app is built with %s, whose output runs only on that company's hosting.", adapter),
		Fix:     fmt.Sprintf("Install %s, and use it in its place in %s.", wanted, file),
	}
}
