package api

// Guide teaches an assistant what an app can count on, on this server's version.
type Guide struct {
	Text string `json:"text" jsonschema:"Markdown: Ghosty's part of an app's AGENTS.md."`
}

var GetGuide = define[None, Guide](Spec{
	Name: "get_guide", Summary: "Read the current guide to building apps here.", Needs: Member, Effect: Read, AppTokens: true,
})
