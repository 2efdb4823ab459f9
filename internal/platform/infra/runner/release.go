package runner

// Release is a built app. It is stored as JSON with its deploy.
type Release struct {
	// Kind names what was detected, such as "Node (Express)".
	Kind string `json:"kind"`
	// Layers is the whole code folder, lowest first.
	Layers []string `json:"layers"`

	// Start is the command that runs the app. It is empty for a static site.
	Start string `json:"start,omitempty"`
	// Migrate is the command that migrates the app's database: the config's, a Procfile's or the framework's. It may be empty.
	Migrate string `json:"migrate,omitempty"`
	// Env holds what the toolchain and framework need at run time, as NAME=value.
	Env   []string `json:"env,omitempty"`
	Tools []Tool   `json:"tools,omitempty"`
	// Scratch names the cache folders that the framework writes at run time.
	Scratch []string `json:"scratch,omitempty"`

	// Static is the folder of a static site, relative to the code folder ("." for all of it).
	Static string `json:"static,omitempty"`
	// SinglePage answers a page request for a missing file with index.html.
	SinglePage bool `json:"single_page,omitempty"`
}
