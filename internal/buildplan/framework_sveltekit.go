package buildplan

import (
	"cmp"
	"strings"
)

var _ = nodeFramework{rank: fullStack, packages: []string{"@sveltejs/kit"}, describe: svelteKit}.register()

func svelteKit(p *nodePackage) framework {
	settings := p.settings("svelte.config") + "\n" + p.settings("vite.config")
	f := framework{name: "SvelteKit", build: "vite build", dev: "vite dev"}
	if strings.Contains(settings, "@sveltejs/adapter-static") {
		f.static = []string{cmp.Or(setting(settings, "pages"), "build")}
		f.singlePage = setting(settings, "fallback") == "index.html"
		return f
	}

	f.start, f.server = "node "+shellWord(cmp.Or(setting(settings, "out"), "build")+"/index.js"), true
	// Without these the server takes its own origin to be another, and refuses every form as cross-site.
	f.env = []string{"PROTOCOL_HEADER=x-forwarded-proto", "HOST_HEADER=x-forwarded-host", "ADDRESS_HEADER=x-forwarded-for"}
	// By default it refuses an upload over 512 KB. Only a number of bytes is read by every version.
	f.env = append(f.env, "BODY_SIZE_LIMIT=1073741824")
	switch other := p.uses("@sveltejs/adapter-vercel", "@sveltejs/adapter-netlify", "@sveltejs/adapter-cloudflare"); {
	case strings.Contains(settings, "@sveltejs/adapter-auto"):
		// This variable makes adapter-auto choose the Node adapter.
		f.buildEnv = []string{"GCP_BUILDPACKS=1"}
		adapterForKit := map[string]string{"1": "^1", "2": "^5", "3": "^6"}
		p.require("@sveltejs/adapter-node", cmp.Or(adapterForKit[majorOf(p.dependencies()["@sveltejs/kit"])], "*"))
	case other != "" && !strings.Contains(settings, "@sveltejs/adapter-node"):
		f.problem = wrongAdapter(other, "@sveltejs/adapter-node", "the SvelteKit config")
	}
	return f
}
