package buildplan

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/api"
)

var _ = nodeFramework{
	rank: fullStack, packages: []string{"astro"}, describe: astro,
	devServers: []string{"astro dev"}, fileServers: []string{"astro preview"},
}.register()

func astro(p *nodePackage) framework {
	settings := p.settings("astro.config")
	out := cmp.Or(setting(settings, "outDir"), "dist")
	f := framework{name: "Astro", build: "astro build", dev: "astro dev", cache: "node_modules/.astro", buildEnv: []string{"ASTRO_TELEMETRY_DISABLED=1"}}
	if setting(settings, "base") != "" {
		f.rootBase = "--base=/"
	}
	switch other := p.uses("@astrojs/vercel", "@astrojs/netlify", "@astrojs/cloudflare"); {
	case strings.Contains(settings, "@astrojs/node"):
		f.start, f.server = "node "+shellWord(path.Join(out, "server/entry.mjs")), true
		// Sessions are kept here, so the running app sees this folder as its own and the build gets no cache in it.
		f.cache, f.scratch = "", []string{"node_modules/.astro"}
		if !strings.Contains(settings, "allowedDomains") && !slices.Contains([]string{"2", "3", "4"}, majorOf(p.dependencies()["astro"])) {
			f.warning = &api.Warning{
				Code: WarnProxy, Text: "Astro does not trust the proxy in front of it, so it takes its address to be localhost and refuses forms as cross-site.",
				Next: "Add security: { allowedDomains: [{}] } to astro.config. Ghosty lets only the app's own host names through.",
			}
		}
	case other != "" && setting(settings, "adapter") != "":
		f.server, f.problem = true, wrongAdapter(other, `@astrojs/node with mode: "standalone"`, "astro.config")
	default:
		f.static = []string{out}
	}
	return f
}
