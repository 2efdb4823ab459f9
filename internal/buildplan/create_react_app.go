package buildplan

func createReactApp(*nodePackage) framework {
	return framework{
		name: "Create React App", build: "react-scripts build", dev: "react-scripts start",
		static: []string{"build"}, singlePage: true, cache: "node_modules/.cache",
		// This outranks a "homepage" in package.json, whose path would break every link to an asset.
		buildEnv: []string{"PUBLIC_URL=/"},
	}
}
