package buildplan

import (
	_ "embed"
	"slices"
)

//go:embed node/pages.cjs
var pagesPreload []byte

// pageRoute is an entry of the routes.json that pages.cjs reads. One with no folder is the server's.
type pageRoute struct {
	Prefix string `json:"prefix"`
	Folder string `json:"folder,omitempty"`
}

const (
	pagesFolder = workFolder + "/pages"
	// loadPages goes before the start command.
	loadPages = `export NODE_OPTIONS="$NODE_OPTIONS --require \"$PWD/` + pagesFolder + `/pages.cjs\"" && `
)

// servePages has a Node server answer for some built sites too.
func (p *Plan) servePages(routes []pageRoute) {
	slices.SortStableFunc(routes, func(a, b pageRoute) int { return len(b.Prefix) - len(a.Prefix) })
	p.Start = loadPages + p.Start
	p.Installs = append(p.Installs, Install{Language: Node, Command: within(pagesFolder, "npm install"), Inputs: []Input{
		{Path: pagesFolder + "/package.json", Content: []byte(`{"dependencies": {"sirv": "3.0.2"}}`)},
		{Path: pagesFolder + "/pages.cjs", Content: pagesPreload},
		{Path: pagesFolder + "/routes.json", Content: mustJSON(routes)},
	}})
}
