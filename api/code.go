package api

// Source says which code a deploy ships, in git's object ids.
type Source struct {
	Tree   string `json:"tree" jsonschema:"The tree to ship."`
	Base   string `json:"base,omitempty" jsonschema:"The commit of main that the folder last shipped or pulled."`
	Parent string `json:"parent,omitempty" jsonschema:"A clone's HEAD, if it has commits of its own after base."`
}
