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

func serverLibrary(pkg, name string) nodeFramework {
	return nodeFramework{rank: library, packages: []string{pkg}, describe: func(p *nodePackage) framework {
		_, atRunTime := p.Dependencies[pkg]
		return framework{name: name, server: atRunTime}
	}}
}
