package buildplan

// These run only through the app's own start script or server file.
var (
	_ = nodeFramework{
		rank: adapter, packages: []string{"vike", "waku", "@builder.io/qwik-city"},
		describe: always(framework{name: "server-rendered", server: true}),
	}.register()

	_ = serverLibrary("express", "Express").register()
	_ = serverLibrary("fastify", "Fastify").register()
	_ = serverLibrary("hono", "Hono").register()
	_ = serverLibrary("koa", "Koa").register()
	_ = serverLibrary("@hapi/hapi", "hapi").register()
)

// None of these reads a variable that could tell it about the proxy.
var (
	_ = proxyRule{
		packages: []string{"express-session", "cookie-session"}, uses: []string{"secure: true", "secure:true", "secure: process", "secure:process", "secure: is", "secure: 'auto'", `secure: "auto"`},
		setting: expressTrustsProxy + `|\bproxy: ?true`, effect: "it never sets its secure session cookie, and no one stays signed in", line: expressLine,
	}.register()
	_ = proxyRule{
		packages: []string{"express-rate-limit"}, uses: []string{"express-rate-limit"},
		setting: expressTrustsProxy, effect: "all visitors share one rate limit", line: expressLine,
	}.register()
	_ = proxyRule{
		packages: []string{"@fastify/session", "@fastify/rate-limit"}, uses: []string{"@fastify/session", "@fastify/rate-limit"},
		setting: `\btrustProxy\b`, effect: "it takes every visitor for one, on plain HTTP", line: "trustProxy: true to the options of Fastify().",
	}.register()
	_ = proxyRule{
		packages: []string{"koa"}, uses: []string{"secure: true", "secure:true", "secure: process"},
		setting: `\bproxy ?[:=] ?true`, effect: "it refuses to set a secure cookie", line: "app.proxy = true after the line that makes the app.",
	}.register()
)

const (
	expressTrustsProxy = `trust proxy["'](\)|, ?(true|[1-9]|["'\[(]|\w+\.))`
	expressLine        = `app.set("trust proxy", 1) after the line that makes the app.`
)

func serverLibrary(pkg, name string) nodeFramework {
	return nodeFramework{rank: library, packages: []string{pkg}, describe: func(p *nodePackage) framework {
		_, atRunTime := p.Dependencies[pkg]
		return framework{name: name, server: atRunTime}
	}}
}
