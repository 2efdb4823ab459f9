// Package appconfig reads and checks app.config.json, the file that marks an app folder.
package appconfig

// FileName is the config's name, at the top of an app folder.
const FileName = "app.config.json"

// Access says who may open an app.
type Access string

const (
	AccessWorkspace Access = "workspace"
	AccessInvited   Access = "invited"
	AccessPublic    Access = "public"
)

// Database is the engine behind an app's DATABASE_URL.
type Database string

const (
	SQLite   Database = "sqlite"
	Postgres Database = "postgres"
)

// Approval says how a request to use a capability is granted.
type Approval string

const (
	ApprovalRequired Approval = "required"
	ApprovalOpen     Approval = "open"
)

// Config is an app's settings. Parse fills in the defaults.
type Config struct {
	Name         string                `json:"name" jsonschema:"The app's name, which is also the first part of its address."`
	Description  string                `json:"description,omitempty" jsonschema:"What the app is for."`
	Workspace    string                `json:"workspace,omitempty" jsonschema:"The workspace this folder is tied to. Written at the first provision."`
	Access       Access                `json:"access,omitempty" jsonschema:"Who may open the app: workspace (any member, the default), invited (named people) or public."`
	PublicPaths  []string              `json:"publicPaths,omitempty" jsonschema:"Path prefixes of a private app that anyone may call, for webhooks."`
	Replicas     int                   `json:"replicas,omitempty" jsonschema:"How many copies run, on Kubernetes. Default 1."`
	Database     Database              `json:"database,omitempty" jsonschema:"sqlite or postgres."`
	FileStorage  bool                  `json:"fileStorage,omitempty" jsonschema:"Give the app a folder that outlives deploys, in GHOSTY_FILES_DIR."`
	Install      string                `json:"install,omitempty" jsonschema:"The command that installs dependencies. Detected by default."`
	Build        string                `json:"build,omitempty" jsonschema:"The command that builds the app. Detected by default."`
	Start        string                `json:"start,omitempty" jsonschema:"The command that starts the app. Detected by default."`
	Migrate      string                `json:"migrate,omitempty" jsonschema:"A command that migrates the database, in place of the migrations folder."`
	Static       string                `json:"static,omitempty" jsonschema:"The built folder to serve, with no process. Detected by default."`
	HealthCheck  string                `json:"healthCheck,omitempty" jsonschema:"A path that must answer 2xx before traffic moves. By default / must answer below 500."`
	Env          map[string]string     `json:"env,omitempty" jsonschema:"Plain variables, for the build and the app."`
	Secrets      []string              `json:"secrets,omitempty" jsonschema:"Variables that must be set as secrets before the app starts."`
	MemoryMB     int                   `json:"memoryMB,omitempty" jsonschema:"The app's memory limit. Default 512."`
	AlwaysOn     bool                  `json:"alwaysOn,omitempty" jsonschema:"Keep the app running when idle. By default it sleeps and wakes on a request."`
	Capabilities map[string]Capability `json:"capabilities,omitempty" jsonschema:"What other apps may ask to call, by name."`
	Routines     []Routine             `json:"routines,omitempty" jsonschema:"Paths of the app that the platform calls on a schedule."`
}

// Capability is a part of an app that other apps may call.
type Capability struct {
	Description string   `json:"description,omitempty" jsonschema:"What a caller can do with it."`
	Path        string   `json:"path" jsonschema:"The path it is served under, such as /api/totals."`
	Approval    Approval `json:"approval,omitempty" jsonschema:"required (an admin approves each caller, the default) or open."`
}

// Routine is a scheduled call to the app.
type Routine struct {
	Name     string `json:"name" jsonschema:"The routine's name."`
	Schedule string `json:"schedule" jsonschema:"Five cron fields, such as 0 9 * * 1-5."`
	Timezone string `json:"timezone,omitempty" jsonschema:"An IANA time zone, such as Europe/Madrid. Default UTC."`
	Path     string `json:"path" jsonschema:"The path that receives the POST."`
}
