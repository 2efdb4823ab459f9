package buildplan

// These always write a static site to one place.
var (
	_ = siteGenerator("@docusaurus/core", "docusaurus start", framework{name: "Docusaurus", build: "docusaurus build", static: []string{"build"}}, "docusaurus serve")
	_ = siteGenerator("gatsby", "gatsby develop", framework{name: "Gatsby", build: "gatsby build", static: []string{"public"}}, "gatsby serve")
	_ = siteGenerator("@11ty/eleventy", "eleventy --serve", framework{name: "Eleventy", build: "eleventy", static: []string{"_site", "dist", "public"}})
	_ = siteGenerator("vitepress", "vitepress dev", framework{name: "VitePress", static: []string{".vitepress/dist", "docs/.vitepress/dist"}})
	_ = siteGenerator("@vue/cli-service", "vue-cli-service serve", framework{name: "Vue CLI", build: "vue-cli-service build", static: []string{"dist"}, singlePage: true})
	_ = siteGenerator("expo", "expo start", framework{name: "Expo", build: "expo export --platform web", static: []string{"dist"}, singlePage: true})
)

func siteGenerator(pkg, devServer string, f framework, fileServers ...string) bool {
	return nodeFramework{rank: generator, packages: []string{pkg}, describe: always(f), devServers: []string{devServer}, fileServers: fileServers}.register()
}
