package buildplan

import (
	"strings"

	"github.com/ghosty/ghosty/internal/problem"
)

// These build their server with Nitro, except for TanStack Start without it.
var _ = nodeFramework{
	rank: adapter, packages: []string{"@tanstack/react-start", "@tanstack/solid-start", "@tanstack/start", "@solidjs/start", "nitro", "nitropack"},
	describe: nitro, devServers: []string{"vinxi dev"},
}.register()

func nitro(p *nodePackage) framework {
	settings := p.settings("vite.config")
	// Lovable's config of Vite adds Nitro if the app has it. Its first version, and some apps by themselves, add Cloudflare's plugin.
	lovable := strings.Contains(settings, "@lovable.dev/vite-tanstack-config")
	firstLovable := lovable && majorOf(p.dependencies()["@lovable.dev/vite-tanstack-config"]) == "1"
	usesNitro := strings.Contains(settings, "nitro") && setting(settings, "nitro") != "false" ||
		lovable && !firstLovable && p.uses("nitro") != "" && setting(settings, "nitro") != "false" && setting(settings, "cloudflare") != "false"
	if settings != "" && !usesNitro && p.uses("@tanstack/react-start", "@tanstack/solid-start") != "" {
		return tanStackHandler(p, firstLovable && setting(settings, "cloudflare") != "false" || strings.Contains(settings, "@cloudflare/vite-plugin"))
	}

	// Without the variable, Lovable's config builds a Cloudflare worker.
	f := framework{name: "Nitro", start: "node .output/server/index.mjs", server: true, buildEnv: []string{"NITRO_PRESET=node-server"}}
	if preset := setting(settings, "preset"); containsAny(preset, "vercel", "netlify", "cloudflare") {
		f.problem = problem.Errorf("The app's Vite config builds it for %.40s, whose output runs only on that company's hosting.", preset).
			Then(`Remove "preset" from Nitro's options there.`)
	}
	return f
}

// tanStackHandler serves a build that is a function from request to response, as a Cloudflare worker is too.
func tanStackHandler(p *nodePackage, worker bool) framework {
	entry := "dist/server/server.js"
	if worker {
		entry = "dist/server/index.js"
	}
	p.require("srvx", "^0.11")
	return framework{name: "TanStack Start", build: "vite build", dev: "vite dev", server: true, start: "srvx serve --prod --dir . --static dist/client --entry " + entry}
}
