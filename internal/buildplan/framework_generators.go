package buildplan

// These always write a static site to one place.
var (
	_ = nodeFramework{
		rank: generator, packages: []string{"@docusaurus/core"},
		describe:   always(framework{name: "Docusaurus", build: "docusaurus build", static: []string{"build"}}),
		devServers: []string{"docusaurus start"}, fileServers: []string{"docusaurus serve"},
	}.register()

	_ = nodeFramework{
		rank: generator, packages: []string{"gatsby"},
		describe:   always(framework{name: "Gatsby", build: "gatsby build", static: []string{"public"}}),
		devServers: []string{"gatsby develop"}, fileServers: []string{"gatsby serve"},
	}.register()

	_ = nodeFramework{
		rank: generator, packages: []string{"@11ty/eleventy"},
		describe:   always(framework{name: "Eleventy", build: "eleventy", static: []string{"_site", "dist", "public"}}),
		devServers: []string{"eleventy --serve"},
	}.register()

	_ = nodeFramework{
		rank: generator, packages: []string{"vitepress"},
		describe:   always(framework{name: "VitePress", static: []string{".vitepress/dist", "docs/.vitepress/dist"}}),
		devServers: []string{"vitepress dev"},
	}.register()

	_ = nodeFramework{
		rank: generator, packages: []string{"@vue/cli-service"},
		describe:   always(framework{name: "Vue CLI", build: "vue-cli-service build", static: []string{"dist"}, singlePage: true}),
		devServers: []string{"vue-cli-service serve"},
	}.register()

	_ = nodeFramework{
		rank: generator, packages: []string{"expo"},
		describe:   always(framework{name: "Expo", build: "expo export --platform web", static: []string{"dist"}, singlePage: true}),
		devServers: []string{"expo start"},
	}.register()
)
