package api

import "time"

// SnapshotReason is why a snapshot was taken.
type SnapshotReason string

const (
	// SnapshotAutomatic is taken every few minutes while data changes. A past day's last is listed as SnapshotDaily.
	SnapshotAutomatic       SnapshotReason = "automatic"
	SnapshotDaily           SnapshotReason = "daily"
	SnapshotManual          SnapshotReason = "manual"
	SnapshotBeforeMigration SnapshotReason = "before_migration"
	SnapshotBeforeChange    SnapshotReason = "before_change"
	SnapshotBeforeCommand   SnapshotReason = "before_command"
	SnapshotBeforeRestore   SnapshotReason = "before_restore"
	SnapshotBeforeDelete    SnapshotReason = "before_delete"
)

// Snapshot is a live app's data at one moment.
type Snapshot struct {
	ID        string         `json:"snapshot_id"`
	Reason    SnapshotReason `json:"reason" jsonschema:"automatic, daily, manual, or before_ and migration, change, command, restore or delete."`
	Label     string         `json:"label,omitempty" jsonschema:"What came just after it."`
	Engine    string         `json:"engine" jsonschema:"That of its database, if it has one."`
	Files     bool           `json:"files,omitempty" jsonschema:"It has the stored files."`
	Bytes     int64          `json:"bytes" jsonschema:"What it added to the history."`
	DeployID  string         `json:"deploy_id,omitempty" jsonschema:"The deploy whose migration it came before."`
	CreatedAt time.Time      `json:"created_at"`
}

type ListSnapshotsInput struct {
	AppRef
	All    bool   `json:"all,omitempty" jsonschema:"Also the automatic ones, every few minutes."`
	Cursor string `json:"cursor,omitempty" jsonschema:"The next_cursor of the page before."`
	Limit  int    `json:"limit,omitempty" jsonschema:"At most this many. Default 50, at most 1000."`
}

type SnapshotList struct {
	Snapshots  []Snapshot `json:"snapshots" jsonschema:"Newest first."`
	NextCursor string     `json:"next_cursor,omitempty"`
	Earliest   time.Time  `json:"earliest,omitzero" jsonschema:"Any time since this can be queried or restored."`
	Bytes      int64      `json:"bytes" jsonschema:"What the history takes on the server's disk."`
	Note       string     `json:"note,omitempty" jsonschema:"What the history lacks."`
}

type SnapshotRef struct {
	AppRef
	SnapshotID string `json:"snapshot_id,omitempty" audit:"true"`
}

type RestoreInput struct {
	SnapshotRef
	Confirmation
	At   string `json:"at,omitempty" audit:"true" jsonschema:"In place of snapshot_id: an RFC 3339 time, or an age such as 2h."`
	Only string `json:"only,omitempty" audit:"true" jsonschema:"database or files. Default: both."`
}

type Restored struct {
	SnapshotID string    `json:"snapshot_id"`
	At         time.Time `json:"at" jsonschema:"The past moment that was really used."`
	UndoID     string    `json:"undo_snapshot_id,omitempty" jsonschema:"A snapshot of the data that was replaced."`
	Note       string    `json:"note"`
	Warnings   []Warning `json:"warnings"`
}

// CodeCodeAheadOfData warns that the live code does not work on the restored data.
const CodeCodeAheadOfData Code = "CODE_AHEAD_OF_DATA"

var (
	ListSnapshots = define[ListSnapshotsInput, SnapshotList](Spec{
		Name: "list_snapshots", Summary: "List the snapshots of an app's data.", Needs: Collaborator, Effect: Read, DeletedApps: true,
	})
	TakeSnapshot = define[AppRef, Snapshot](Spec{
		Name: "take_snapshot", Summary: "Take a snapshot of an app's database and files now.", Needs: Collaborator, Effect: Write,
	})
	RestoreSnapshot = define[RestoreInput, Restored](Spec{
		Name: "restore_snapshot", Summary: "Put an app's database and files back as they were.", Needs: AppOwner, Effect: Destructive,
	})
	DownloadSnapshot = define[SnapshotRef, Download](Spec{
		Name: "download_snapshot", Summary: "Download a snapshot's database: a SQLite file, or an archive for pg_restore.",
		Needs: AppOwner, Effect: Read, Audited: true, DeletedApps: true,
	})
)
