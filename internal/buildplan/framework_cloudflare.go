package buildplan

import "github.com/ghosty/ghosty/internal/problem"

var _ = nodeFramework{rank: adapter, packages: []string{"wrangler"}, describe: cloudflareWorker, devServers: []string{"wrangler dev"}}.register()

func cloudflareWorker(p *nodePackage) framework {
	// Wrangler also uploads static sites. Only a config with "main" has a worker.
	config := p.text(p.path(p.find("wrangler.jsonc", "wrangler.json", "wrangler.toml")))
	if !containsAny("\n"+config, `"main"`, "\nmain") {
		return framework{}
	}
	return framework{name: "Cloudflare Workers", server: true, problem: problem.Errorf("This app is written for Cloudflare Workers, and Ghosty runs Node servers.").
		Then(`Serve it with Node (Hono has @hono/node-server for that), and add a "start" script to package.json that runs it.`)}
}
