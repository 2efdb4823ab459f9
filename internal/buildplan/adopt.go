package buildplan

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
)

// Adoption is what an app's code says about the config that it needs.
type Adoption struct {
	// Settings are the keys to add. They replace nothing that the config says.
	Settings []Setting
	// Warnings are what remains for a person to do or to know, besides the warnings of the app's plan.
	Warnings []api.Warning
	// Bundled names the variables that the app's pages are built with, and that have no value in its code or config.
	Bundled []string
}

// Setting is a key of the config, with the reason for its value.
type Setting struct {
	Key   string `json:"key"`
	Value any    `json:"value"`
	Why   string `json:"why"`
}

// JSON is the value as the config has it.
func (s Setting) JSON() string { return strings.ReplaceAll(string(mustJSON(s.Value)), `\u0026`, "&") }

// adoption is an Adoption in the making.
type adoption struct {
	*app
	Adoption
	// plan is nil if the app cannot be built as it stands.
	plan    *Plan
	secrets []string
}

// Adopt reads an app's code, and works out the settings that its config lacks. Unlike planning, it walks the source.
func Adopt(source fs.FS, config appconfig.Config) Adoption {
	d := &adoption{app: newApp(source, config)}
	// A refusal is for the plan of the finished config to report.
	if plan, err := d.detect(); err == nil {
		d.plan = plan
	}
	if d.adoptDockerfile(); d.plan != nil && d.plan.Dockerfile == "" {
		plan := d.plan
		// Code in a language that the plan never runs is some other program's, as is a script's.
		d.sources = slices.DeleteFunc(d.serverSources(), func(file string) bool {
			_, runs := plan.Needs(cmp.Or(map[string]Language{".py": Python, ".go": Go}[path.Ext(file)], Node))
			return !runs || d.isTool(file)
		})
	}
	for _, h := range hosts {
		if h.adopt != nil {
			h.adopt(d)
		}
	}
	if d.plan == nil || len(d.plan.Static) == 0 || len(d.plan.Commands()) > 0 {
		d.adoptDatabase()
		// With no way to start the app, its server's files cannot be told from its tools'.
		if d.plan != nil || slices.ContainsFunc(d.Settings, func(s Setting) bool { return s.Key == "start" || s.Key == "dockerfile" }) {
			d.adoptWrittenFiles()
		}
		d.adoptSecrets()
	}
	d.findBundled()
	d.noteCompose()
	return d.Adoption
}

// isTool reports whether the build or a script runs a file, and the start command does not. What a build writes is no
// data to keep: persisted, the first build's output would stay for ever.
func (d *adoption) isTool(file string) bool {
	names := func(dir, command string) bool {
		return slices.ContainsFunc(calls(command), func(call []string) bool {
			return slices.ContainsFunc(call[1:], func(word string) bool {
				word = path.Join(dir, word)
				return word == file || word+path.Ext(file) == file
			})
		})
	}
	started := strings.Join(d.plan.Commands(), "\n")
	isTool, isServer := names(".", strings.Join(d.plan.Build, "\n")), names(".", started)
	for _, p := range d.packages {
		isServer = isServer || names(p.dir, p.reach(started))
		for script, command := range p.Scripts {
			if containsAny(script, "start", "dev", "serve") {
				isServer = isServer || !strings.HasPrefix(script, "pre") && !strings.Contains(command, "&&") && names(p.dir, command)
			} else {
				isTool = isTool || names(p.dir, command)
			}
		}
	}
	// A bundler's entry is named in the build, and is the server all the same.
	return isTool && !isServer && !containsAny(strings.Join(d.code(file), "\n"), ".listen(", "serve(")
}

// accepts reports whether a value is valid for a key of the config.
func (d *adoption) accepts(key string, value any) bool {
	_, err := appconfig.Parse(mustJSON(map[string]any{"name": d.config.Name, key: value}))
	return err == nil
}

func (d *adoption) set(key string, value any, why string) {
	if d.accepts(key, value) {
		d.Settings = append(d.Settings, Setting{key, value, why})
	} else {
		d.warn(WarnLeftOut, fmt.Sprintf("%q was not set, although %s: the value is not one that Ghosty takes.", key, why), "Set it in "+appconfig.FileName+" yourself.")
	}
}

func (d *adoption) warn(code api.Code, text, next string) {
	d.Warnings = append(d.Warnings, api.Warning{Code: code, Text: text, Next: next})
}

func (d *adoption) adoptDatabase() {
	hadOne := d.config.Database != ""
	if !d.suppliesDatabase() {
		need := d.databaseNeed()
		if need == nil {
			d.noteOtherDatabases()
			return
		}
		d.config.Database = need.Engine
		d.set("database", need.Engine, need.why())
		d.warn(WarnEmptyDatabase, "The app's database here starts empty: rows that it has elsewhere are not copied.",
			"To go on using a database that is hosted elsewhere, remove \"database\" and \"migrate\" from app.config.json and run `ghosty secrets set DATABASE_URL`.")
	}
	// Another tool would not know which of the files in migrations an app's database has had.
	if d.config.Database == "" || d.migrate.command != "" || hadOne && d.hasSQLMigrations() {
		return
	}
	command, tool := d.migrationCommand()
	switch scripts := d.glob("scripts/*.sql", "db/*.sql", "sql/*.sql", "database/*.sql", "schema.sql"); {
	case command != "":
		d.set("migrate", command, "its tables are defined with "+tool)
	case len(scripts) > 0 && !d.hasSQLMigrations() && !d.mention("CREATE TABLE", ".sql").found():
		d.warn(WarnNoMigration, fmt.Sprintf("Nothing creates the app's tables: SQL such as %s was run by hand.", scripts[0]),
			"Copy the SQL files that create tables into a folder named migrations, with names that start with their number. Each deploy applies the new ones.")
	}
}

func (d *adoption) noteOtherDatabases() {
	for _, other := range [][]string{
		{"MongoDB", "mongoose", "mongodb", "pymongo", "motor"},
		{"MySQL", "mysql2", "mysql", "pymysql", "mysqlclient"},
		{"Redis", "ioredis", "redis", "bullmq"},
	} {
		if driver := d.dependsOn(other[1:]...); driver != "" && d.mention(driver).found() {
			d.warn(WarnOutsideDatabase, fmt.Sprintf("The app uses %s (%s), and Ghosty supplies only PostgreSQL and SQLite.", other[0], driver),
				"Use a hosted one, and store its address with `ghosty secrets set`, under the name that the code reads.")
		}
	}
}

// require notes a variable without which the app cannot run.
func (d *adoption) require(name string) {
	if !slices.Contains(d.secrets, name) {
		d.secrets = append(d.secrets, name)
	}
}

// isSet reports whether the config, as it will be, or the platform gives the app a variable.
func (d *adoption) isSet(name string) bool {
	inEnv := func(s Setting) bool { env, _ := s.Value.(map[string]string); return env[name] != "" }
	return appconfig.CheckVariable(name) != nil || d.config.Env[name] != "" || slices.ContainsFunc(d.Settings, inEnv) || name == "NODE_ENV" ||
		d.config.Database != "" && strings.HasPrefix(name, "DATABASE_") ||
		d.plan != nil && slices.ContainsFunc(d.plan.Env, func(variable string) bool { return strings.HasPrefix(variable, name+"=") })
}
