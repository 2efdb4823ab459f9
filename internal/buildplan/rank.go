package buildplan

import "cmp"

// rank decides between the frameworks of an app that depends on several: those that are built on others come first.
type rank int

const (
	// fullStack frameworks make both an app's pages and its server, as Next.js and Django do.
	fullStack rank = iota
	// backEnd frameworks make only its server.
	backEnd
	// adapter packages fit some other framework's server to a host.
	adapter
	// bundler tools make pages for a browser.
	bundler
	// generator tools write a static site, which may be only the app's documentation.
	generator
	// library packages are what an app's own server file is written with.
	library
)

// byRank orders frameworks by their rank and then their package's name, however they were registered.
func byRank(a, b rank, packageA, packageB string) int {
	return cmp.Or(cmp.Compare(a, b), cmp.Compare(packageA, packageB))
}
