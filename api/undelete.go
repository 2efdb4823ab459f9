package api

import "time"

// DeletedAppEntry is a deleted app. Operations that take a deleted app take its id in place of its name, which another may have by now.
type DeletedAppEntry struct {
	ID          string    `json:"app_id"`
	Name        string    `json:"name"`
	DeletedAt   time.Time `json:"deleted_at"`
	KeptUntil   time.Time `json:"kept_until" jsonschema:"When its data is removed. Its code stays."`
	CanUndelete bool      `json:"can_undelete" jsonschema:"Its data is still kept, and you are its owner or an admin."`
}

type DeletedAppList struct {
	Apps []DeletedAppEntry `json:"apps" jsonschema:"The latest first."`
}

var ListDeletedApps = define[None, DeletedAppList](Spec{
	Name: "list_deleted_apps", Summary: "List the deleted apps that you could work on.", Needs: Member, Effect: Read,
})

type UndeleteAppInput struct {
	AppRef
	As string `json:"as,omitempty" audit:"true" jsonschema:"A new name, if another app has taken its own."`
}

type UndeletedApp struct {
	App      string   `json:"app"`
	AppID    string   `json:"app_id"`
	URL      string   `json:"url"`
	DeployID string   `json:"deploy_id,omitempty" jsonschema:"The deploy that starts its last version again."`
	Notes    []string `json:"notes"`
}

var UndeleteApp = define[UndeleteAppInput, UndeletedApp](Spec{
	Name: "undelete_app", Summary: "Bring back an app deleted in the last 7 days, with its data. It is private until deployed again.",
	Needs: AppOwner, Effect: Write, DeletedApps: true,
})
