package api

import "time"

// CodeRoutineFailed is the failure of a routine that was run by hand.
const CodeRoutineFailed Code = "ROUTINE_FAILED"

// RunStatus is how a run of a routine went.
type RunStatus string

const (
	RunRunning   RunStatus = "running"
	RunSucceeded RunStatus = "succeeded"
	RunFailed    RunStatus = "failed"
	// RunSkipped is a run that came due while the one before was still going.
	RunSkipped RunStatus = "skipped"
)

// RoutineRun is one call of a routine's path, or one run of its command.
type RoutineRun struct {
	Routine    string    `json:"routine"`
	Status     RunStatus `json:"status"`
	StartedAt  time.Time `json:"started_at"`
	EndedAt    time.Time `json:"ended_at,omitzero"`
	HTTPStatus int       `json:"http_status,omitempty" jsonschema:"What the app answered."`
	Detail     string    `json:"detail,omitempty"`
	By         string    `json:"by,omitempty" jsonschema:"Who ran it by hand."`
}

// Routine is scheduled work of the live app.
type Routine struct {
	Name     string       `json:"name"`
	Schedule string       `json:"schedule"`
	Timezone string       `json:"timezone"`
	Path     string       `json:"path,omitempty"`
	Command  string       `json:"command,omitempty"`
	NextAt   time.Time    `json:"next_at"`
	Runs     []RoutineRun `json:"runs" jsonschema:"Newest first."`
}

type ListRoutinesInput struct {
	AppRef
	Runs int `json:"runs,omitempty" jsonschema:"How many runs of each to include. Default 3, at most 100."`
}

type RoutineList struct {
	Routines []Routine `json:"routines"`
}

type RunRoutineInput struct {
	AppRef
	Name        string `json:"name" audit:"true" jsonschema:"The routine's name."`
	WaitSeconds int    `json:"wait_seconds,omitempty" jsonschema:"Wait up to this long, at most 45, for the run to end."`
}

var (
	ListRoutines = define[ListRoutinesInput, RoutineList](Spec{
		Name: "list_routines", Summary: "List an app's routines and their latest runs.", Needs: Collaborator, Effect: Read, AppTokens: true,
	})
	RunRoutine = define[RunRoutineInput, RoutineRun](Spec{
		Name: "run_routine", Summary: "Run a routine now.", Needs: Collaborator, Effect: Write, AppTokens: true, RunsApp: true,
	})
)
