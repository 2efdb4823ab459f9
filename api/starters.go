package api

type StartAppInput struct {
	CreateAppInput
	Template string `json:"template,omitempty" audit:"true" jsonschema:"node, react, static or go. Default node."`
}

var StartApp = define[StartAppInput, Deploy](Spec{
	Name: "create_app_from_template", Summary: "Make an app from a template, and deploy it.", Needs: Member, Effect: Write,
})
