package buildplan

var _ = nodeFramework{
	rank: bundler, packages: []string{"react-scripts"},
	describe: always(framework{
		name: "Create React App", build: "react-scripts build", dev: "react-scripts start",
		static: []string{"build"}, singlePage: true, cache: "node_modules/.cache",
		// This outranks a "homepage" in package.json, whose path would break every link to an asset.
		buildEnv: []string{"PUBLIC_URL=/"},
	}),
	devServers: []string{"react-scripts start", "craco start", "react-app-rewired start"},
}.register()
