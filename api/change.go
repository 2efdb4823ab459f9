package api

type ChangeDataInput struct {
	DataRef
	SQL string `json:"sql" audit:"true" jsonschema:"INSERT, UPDATE or DELETE statements."`
	// Confirm is not a Confirmation, since the operation also runs without it.
	Confirm string `json:"confirm,omitempty" jsonschema:"The app's name, to apply the change. Without it this is a dry run."`
}

// DataChange is what statements did to a database, or would do.
type DataChange struct {
	Applied      bool          `json:"applied" jsonschema:"False after a dry run, which changes nothing."`
	RowsAffected int64         `json:"rows_affected" jsonschema:"Rows that the statements themselves change."`
	Tables       []TableChange `json:"tables" jsonschema:"Every table that changes, also through cascades and triggers."`
	Sample       Rows          `json:"sample" jsonschema:"Some of the rows: as they become, or as they were if deleted."`
	SnapshotID   string        `json:"snapshot_id,omitempty" jsonschema:"The restore point from just before, on live data."`
	Note         string        `json:"note"`
}

// TableChange counts the rows that change in one table.
type TableChange struct {
	Table    string `json:"table"`
	Inserted int64  `json:"inserted"`
	Updated  int64  `json:"updated"`
	Deleted  int64  `json:"deleted"`
}

var ChangeData = define[ChangeDataInput, DataChange](Spec{
	Name: "change_data", Summary: "Change rows in an app's database, in one transaction.", Needs: Collaborator, Effect: Destructive, AppTokens: true,
})

type UploadStoredFileInput struct {
	StoredFileRef
	Upload
}

// UploadedFile is a file that was put in an app's file storage.
type UploadedFile struct {
	StoredFile
	Replaced   bool   `json:"replaced" jsonschema:"There was a file of that name."`
	SnapshotID string `json:"snapshot_id,omitempty" jsonschema:"A restore point with the live file that was replaced."`
}

var UploadStoredFile = define[UploadStoredFileInput, UploadedFile](Spec{
	Name: "upload_stored_file", Summary: "Put a file in an app's file storage.", Needs: Collaborator, Effect: Destructive, AppTokens: true,
})
