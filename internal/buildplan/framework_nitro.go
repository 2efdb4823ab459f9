package buildplan

// These build their server with Nitro.
var _ = nodeFramework{
	rank: adapter, packages: []string{"@tanstack/react-start", "@tanstack/start", "@solidjs/start", "nitro", "nitropack"},
	describe:   always(framework{name: "Nitro", start: "node .output/server/index.mjs", server: true}),
	devServers: []string{"vinxi dev"},
}.register()
