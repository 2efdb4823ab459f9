package api

import "time"

// CodeCommandFailed is a one-off command that did not exit with status 0.
const CodeCommandFailed Code = "COMMAND_FAILED"

// CommandStatus is how a one-off command stands.
type CommandStatus string

const (
	CommandRunning   CommandStatus = "running"
	CommandSucceeded CommandStatus = "succeeded"
	CommandFailed    CommandStatus = "failed"
	CommandCancelled CommandStatus = "cancelled"
)

// CommandRun is a one-off command, run with an app's code and data.
type CommandRun struct {
	ID         string        `json:"command_id"`
	Status     CommandStatus `json:"status"`
	Command    string        `json:"command"`
	Preview    string        `json:"preview,omitempty"`
	By         string        `json:"by"`
	ExitCode   *int          `json:"exit_code,omitempty" jsonschema:"Absent while it runs, and if it was stopped."`
	Problem    string        `json:"problem,omitempty" jsonschema:"Why it was stopped."`
	SnapshotID string        `json:"snapshot_id,omitempty" jsonschema:"The restore point from just before it."`
	CreatedAt  time.Time     `json:"created_at"`
	EndedAt    time.Time     `json:"ended_at,omitzero"`
}

type RunCommandInput struct {
	AppRef
	Command string `json:"command" jsonschema:"A shell command."`
	Preview string `json:"preview,omitempty" audit:"true" jsonschema:"Default: the live app."`
}

type CommandRef struct {
	AppRef
	CommandID string `json:"command_id" audit:"true"`
}

type WatchCommandInput struct {
	CommandRef
	Cursor      string `json:"cursor,omitempty" jsonschema:"The next_cursor of the call before."`
	WaitSeconds int    `json:"wait_seconds,omitempty" jsonschema:"Wait up to this long, at most 30, for new lines or the end."`
}

// CommandProgress is a command and the part of its output that the caller has not seen.
type CommandProgress struct {
	Run        CommandRun `json:"run"`
	Lines      []string   `json:"lines"`
	NextCursor string     `json:"next_cursor"`
	Done       bool       `json:"done" jsonschema:"The command has ended and its output has been read to the end."`
}

type CommandList struct {
	Commands []CommandRun `json:"commands" jsonschema:"Those that are running, then the others, newest first."`
}

// A token for one app reaches only the commands of its previews.
var (
	RunCommand = define[RunCommandInput, CommandRun](Spec{
		Name: "run_command", Summary: "Start a one-off command with an app's code, database and files, and no secrets.",
		Needs: Collaborator, Effect: Destructive, AppTokens: true, RunsApp: true,
	})
	WatchCommand = define[WatchCommandInput, CommandProgress](Spec{
		Name: "watch_command", Summary: "Follow a one-off command from any point of its output.", Needs: Collaborator, Effect: Read, AppTokens: true,
	})
	CancelCommand = define[CommandRef, CommandRun](Spec{
		Name: "cancel_command", Summary: "Stop a one-off command.", Needs: Collaborator, Effect: Destructive, AppTokens: true,
	})
	ListCommands = define[AppRef, CommandList](Spec{
		Name: "list_commands", Summary: "List an app's recent one-off commands.", Needs: Collaborator, Effect: Read, AppTokens: true,
	})
)
