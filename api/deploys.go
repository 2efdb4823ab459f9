package api

import "time"

// DeployStatus is how far a deploy has come.
type DeployStatus string

const (
	Queued   DeployStatus = "queued"
	Building DeployStatus = "building"
	Starting DeployStatus = "starting"
	Live     DeployStatus = "live"
	Failed   DeployStatus = "failed"
	// Superseded is a deploy that a later one replaced, either before it went live or after.
	Superseded DeployStatus = "superseded"
)

// Ended reports whether the deploy's outcome is known.
func (s DeployStatus) Ended() bool { return s == Live || s == Failed || s == Superseded }

// DeployKind is what caused a deploy.
type DeployKind string

const (
	KindCode     DeployKind = "code"
	KindRedeploy DeployKind = "redeploy"
	KindRollback DeployKind = "rollback"
	// KindRestart starts the current release again with changed secrets.
	KindRestart DeployKind = "restart"
)

// Deploy is one attempt to put a version of an app behind its address.
type Deploy struct {
	ID        string       `json:"deploy_id"`
	Status    DeployStatus `json:"status"`
	URL       string       `json:"url"`
	Commit    string       `json:"commit"`
	Kind      DeployKind   `json:"kind"`
	Preview   string       `json:"preview,omitempty"`
	Message   string       `json:"message,omitempty"`
	By        string       `json:"by,omitempty" jsonschema:"The email of the person who shipped it."`
	Assistant string       `json:"assistant,omitempty"`
	CreatedAt time.Time    `json:"created_at"`
	EndedAt   time.Time    `json:"ended_at,omitzero"`
	WentLive  bool         `json:"went_live" jsonschema:"Whether it served, now or earlier."`
	Discarded bool         `json:"discarded,omitempty" jsonschema:"Too old to roll back to."`
	Error     string       `json:"error,omitempty" jsonschema:"Why it failed."`
	Skipped   bool         `json:"skipped,omitempty" jsonschema:"Nothing was done, because this same code is live and healthy."`
	At        time.Time    `json:"at,omitzero" jsonschema:"The past moment whose data a preview started with."`
	Notes     []string     `json:"notes,omitempty" jsonschema:"What the person should know about the outcome."`
	Warnings  []Warning    `json:"warnings,omitzero"`

	Page          PageState `json:"page,omitempty" jsonschema:"How the front page fared in a browser: checking, fine, broken, not_checked or no_scripts."`
	HasScreenshot bool      `json:"has_screenshot,omitempty"`
}

// DeployInput ships a folder. The upload is a git pack of the objects that the repository lacks, and may be absent.
type DeployInput struct {
	AppRef
	Upload
	Source
	Message         string `json:"message,omitempty" audit:"true" jsonschema:"What changed."`
	Preview         string `json:"preview,omitempty" audit:"true" jsonschema:"Ship to the preview of this name, leaving the live app and its main branch alone."`
	CopyLiveData    bool   `json:"copy_live_data,omitempty" audit:"true" jsonschema:"Start the preview with a copy of the live data."`
	Workers         bool   `json:"workers,omitempty" audit:"true" jsonschema:"Run the app's workers in the preview too."`
	DataAt          string `json:"at,omitempty" audit:"true" jsonschema:"Start the preview with the live data as it was: a snapshot id, an RFC 3339 time, or an age such as 2h."`
	ConfirmDataLoss string `json:"confirm_data_loss,omitempty" audit:"true" jsonschema:"The app's name, only if the person agreed to drop stored data."`
	Reapply         bool   `json:"reapply,omitempty" audit:"true" jsonschema:"Only if the person wants back what a rollback or restore undid."`
}

// Shipped is a deploy that the platform has accepted. It goes on whatever the caller does next.
type Shipped struct {
	Deploy Deploy `json:"deploy"`
	// CommitObject lets a clone move to what it shipped without fetching.
	CommitObject []byte `json:"commit_object,omitempty" jsonschema:"The raw git commit that holds the shipped tree."`
}

var DeployApp = define[DeployInput, Shipped](Spec{
	Name: "deploy_app", Summary: "Save a folder's changes as a commit and deploy it.", Needs: Collaborator, Effect: Write, AppTokens: true, RunsApp: true,
})

type RedeployInput struct {
	AppRef
	ConfirmDataLoss string `json:"confirm_data_loss,omitempty" audit:"true" jsonschema:"The app's name, only if the person agreed to drop stored data."`
	Reapply         bool   `json:"reapply,omitempty" audit:"true" jsonschema:"Only if the person wants back what a rollback or restore undid."`
}

var RedeployApp = define[RedeployInput, Deploy](Spec{
	Name: "redeploy_app", Summary: "Build and deploy the latest shipped code again.", Needs: Collaborator, Effect: Write, AppTokens: true, RunsApp: true,
})

type RollbackInput struct {
	AppRef
	DeployID string `json:"deploy_id,omitempty" audit:"true" jsonschema:"Default: the previous good version."`
}

var RollbackApp = define[RollbackInput, Deploy](Spec{
	Name: "rollback_app", Summary: "Put an earlier good version back, with no build.", Needs: Collaborator, Effect: Write, AppTokens: true, RunsApp: true,
})

type CancelDeployInput struct {
	AppRef
	DeployID string `json:"deploy_id,omitempty" audit:"true" jsonschema:"Default: the one under way."`
	Preview  string `json:"preview,omitempty" audit:"true"`
}

var CancelDeploy = define[CancelDeployInput, Deploy](Spec{
	Name: "cancel_deploy", Summary: "Stop a deploy that has not ended.", Needs: Collaborator, Effect: Destructive, AppTokens: true,
})

type ListDeploysInput struct {
	AppRef
	Preview string `json:"preview,omitempty" jsonschema:"Preview name. Default: the live app."`
	Cursor  string `json:"cursor,omitempty" jsonschema:"The next_cursor of the page before."`
	Limit   int    `json:"limit,omitempty" jsonschema:"At most this many. Default 20, at most 200."`
}

type DeployList struct {
	Deploys    []Deploy `json:"deploys" jsonschema:"Newest first."`
	NextCursor string   `json:"next_cursor,omitempty"`
}

var ListDeploys = define[ListDeploysInput, DeployList](Spec{
	Name: "list_deploys", Summary: "List an app's deploys, newest first.", Needs: Collaborator, Effect: Read, AppTokens: true,
})

type WatchDeployInput struct {
	AppRef
	DeployID    string       `json:"deploy_id"`
	Cursor      string       `json:"cursor,omitempty" jsonschema:"The next_cursor of the call before. By default, the start of the log."`
	Status      DeployStatus `json:"status,omitempty" jsonschema:"The status the caller last saw."`
	WaitSeconds int          `json:"wait_seconds,omitempty" jsonschema:"Wait up to this long, at most 30, for new lines or another status."`
}

// DeployProgress is a deploy and the part of its log that the caller has not seen.
type DeployProgress struct {
	Deploy      Deploy   `json:"deploy"`
	Lines       []string `json:"lines"`
	NextCursor  string   `json:"next_cursor"`
	SinceDeploy string   `json:"since_deploy,omitempty" jsonschema:"The good version that this deploy's changes are measured from. Told only if no cursor is given."`
	LiveBefore  string   `json:"live_before,omitempty" jsonschema:"The commit of since_deploy."`
	Done        bool     `json:"done" jsonschema:"The deploy has ended and its log has been read to the end."`
	Failure     *Error   `json:"failure,omitempty" jsonschema:"Set once done, if the deploy never went live."`
}

var WatchDeploy = define[WatchDeployInput, DeployProgress](Spec{
	Name: "watch_deploy", Summary: "Follow a deploy from any point of its log.", Needs: Collaborator, Effect: Read, AppTokens: true,
})

// Preview is work in progress on a private address.
type Preview struct {
	Name      string    `json:"name"`
	URL       string    `json:"url"`
	Status    AppStatus `json:"status"`
	DeployID  string    `json:"deploy_id,omitempty"`
	ExpiresAt time.Time `json:"expires_at"`
	Problems  []Problem `json:"problems,omitempty"`
}

type PreviewList struct {
	Previews []Preview `json:"previews"`
}

type PreviewRef struct {
	AppRef
	Name string `json:"name" audit:"true" jsonschema:"The preview's name."`
}

var (
	ListPreviews = define[AppRef, PreviewList](Spec{
		Name: "list_previews", Summary: "List an app's previews.", Needs: Collaborator, Effect: Read, AppTokens: true,
	})
	RemovePreview = define[PreviewRef, PreviewList](Spec{
		Name: "remove_preview", Summary: "Remove a preview and its data.", Needs: Collaborator, Effect: Destructive, AppTokens: true,
	})
)
