package api

type StartAppInput struct {
	CreateAppInput
	Template string `json:"template,omitempty" audit:"true" jsonschema:"node, react, static or go. Default node."`
}

var StartApp = define[StartAppInput, Deploy](Spec{
	Name: "create_app_from_template", Summary: "Make an app from a template, and deploy it.", Needs: Member, Effect: Write,
})

// MaxDrop bounds dropped files, both as they are sent and once they are unpacked.
const MaxDrop = 100 << 20

// PublishInput comes with an upload: a zip archive of an app's code, or one HTML page.
type PublishInput struct {
	CreateAppInput
	Upload
	FileName string `json:"file_name,omitempty" audit:"true" jsonschema:"Ending in .html if the upload is a page."`
	Replace  bool   `json:"replace,omitempty" audit:"true" jsonschema:"Replace the app's code even if its last change was not the caller's own upload."`
}

var Publish = define[PublishInput, Deploy](Spec{
	Name: "publish_files", Summary: "Adopt uploaded files as a private app, or as its next version, and deploy it.", Needs: Member, Effect: Write,
})
