package api

import "time"

// Limits on an app's code. The server enforces them, and the CLI checks them first so that it can name the cause.
const (
	MaxFileSize = 100 << 20
	// MaxCodeSize bounds the sum of the files of one version.
	MaxCodeSize = 500 << 20
	// MaxUpload bounds one compressed upload or push, history included.
	MaxUpload = 512 << 20
	// MaxFiles counts files and folders.
	MaxFiles = 100_000
	MaxDepth = 64
)

const (
	// CodeObjectsMissing says that an upload builds on something the repository lacks.
	CodeObjectsMissing Code = "OBJECTS_MISSING"
	// CodeConflict says that a folder has a merge that is not finished.
	CodeConflict       Code = "CONFLICT"
	CodeFolderNotEmpty Code = "FOLDER_NOT_EMPTY"
)

// GitPath is where a server serves an app's repository to git.
func GitPath(appID string) string { return "/git/" + appID + ".git" }

// Source says which code a deploy ships, in git's object ids.
type Source struct {
	Tree   string `json:"tree" jsonschema:"The tree to ship."`
	Base   string `json:"base,omitempty" jsonschema:"The commit of main that the folder last shipped or pulled."`
	Parent string `json:"parent,omitempty" jsonschema:"A clone's HEAD, if it has commits of its own after base."`
}

// Repository is where an app's code is kept.
type Repository struct {
	App         string `json:"app"`
	AppID       string `json:"app_id"`
	Workspace   string `json:"workspace"`
	WorkspaceID string `json:"workspace_id"`
	GitURL      string `json:"git_url"`
	Head        string `json:"head,omitempty" jsonschema:"The latest commit of main. Empty until the first deploy."`
	Deleted     bool   `json:"deleted,omitempty" jsonschema:"The app was deleted, so its code can only be read."`
}

var GetRepository = define[AppRef, Repository](Spec{
	Name: "get_repository", Summary: "Tell where an app's code is and its latest commit.",
	Needs: Collaborator, Effect: Read, AppTokens: true, DeletedApps: true,
})

type ListCommitsInput struct {
	AppRef
	After string `json:"after,omitempty" jsonschema:"Leave out this commit and those before it."`
}

// Commit is a saved version of an app's code.
type Commit struct {
	ID      string    `json:"commit"`
	Tree    string    `json:"tree"`
	Author  string    `json:"author" jsonschema:"An email address."`
	Subject string    `json:"subject"`
	Time    time.Time `json:"time"`
}

type CommitList struct {
	Commits []Commit `json:"commits" jsonschema:"Newest first, at most 1,000."`
	// Forgotten happens when a server is restored from a backup that is older than the commit.
	Forgotten bool `json:"forgotten,omitempty" jsonschema:"The commit given as after is not on main."`
}

var ListCommits = define[ListCommitsInput, CommitList](Spec{
	Name: "list_commits", Summary: "List the latest commits of an app's main branch.",
	Needs: Collaborator, Effect: Read, AppTokens: true, DeletedApps: true,
})

type ListFilesInput struct {
	AppRef
	Commit string `json:"commit,omitempty" jsonschema:"By default, the latest of main."`
}

// File is one file of a commit.
type File struct {
	Path string `json:"path"`
	Mode string `json:"mode" jsonschema:"As in git: 100644, 100755 for a program, or 120000 for a link."`
	ID   string `json:"id" jsonschema:"Git's id for the content."`
}

type FileList struct {
	Commit string `json:"commit"`
	Files  []File `json:"files"`
}

var ListFiles = define[ListFilesInput, FileList](Spec{
	Name: "list_files", Summary: "List the files of a commit.",
	Needs: Collaborator, Effect: Read, AppTokens: true, DeletedApps: true,
})

type DownloadCodeInput struct {
	AppRef
	Commit string   `json:"commit,omitempty" audit:"true" jsonschema:"By default, the latest of main."`
	Paths  []string `json:"paths,omitempty" jsonschema:"Only these files. By default, all."`
}

var DownloadCode = define[DownloadCodeInput, Download](Spec{
	Name: "download_code", Summary: "Download the files of a commit as a .tar.gz archive.",
	Needs: Collaborator, Effect: Read, AppTokens: true, DeletedApps: true,
})

type GetChangesInput struct {
	AppRef
	To   string `json:"to" jsonschema:"A commit, such as a deploy's."`
	From string `json:"from,omitempty" jsonschema:"The commit to compare it with. By default, the one before it."`
}

// FileStatus is what happened to a file between two commits.
type FileStatus string

const (
	FileAdded    FileStatus = "added"
	FileModified FileStatus = "modified"
	FileDeleted  FileStatus = "deleted"
)

type FileChange struct {
	Path   string     `json:"path"`
	Status FileStatus `json:"status"`
}

// Changes is the difference between two commits.
type Changes struct {
	Files     []FileChange `json:"files"`
	Patch     string       `json:"patch" jsonschema:"A unified diff."`
	Truncated bool         `json:"truncated,omitempty" jsonschema:"The patch was too long, and this is its start."`
}

var GetChanges = define[GetChangesInput, Changes](Spec{
	Name: "get_changes", Summary: "Show what a commit changed.",
	Needs: Collaborator, Effect: Read, AppTokens: true, DeletedApps: true,
})

// RefUpdate moves, makes or deletes a branch or a tag.
type RefUpdate struct {
	Ref string `json:"ref" jsonschema:"Such as refs/heads/main."`
	Old string `json:"old,omitempty" jsonschema:"Where it is now. Empty if it is new."`
	New string `json:"new,omitempty" jsonschema:"Empty to delete it."`
}

// PushInput is a git push. The upload is a git pack, and may be absent.
type PushInput struct {
	AppRef
	Upload
	Updates []RefUpdate `json:"updates" audit:"true"`
}

type Pushed struct {
	Message string `json:"message,omitempty" jsonschema:"What became of the deploy, if main moved."`
}

var PushCode = define[PushInput, Pushed](Spec{
	Name: "push_code", Summary: "Update branches and tags, as git push does. Moving main deploys it.",
	Needs: Collaborator, Effect: Write, AppTokens: true, RunsApp: true,
})
