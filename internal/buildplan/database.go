package buildplan

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/migrate"
	"github.com/ghosty/ghosty/internal/problem"
)

// DatabaseNeed is the database that an app's code expects at DATABASE_URL.
type DatabaseNeed struct {
	Engine appconfig.Database
	// evidence is the dependency or the file that shows the engine, and read is where the code reads the variable.
	evidence string
	read     place
}

// Problem describes the need, for an app whose config has no database.
func (n DatabaseNeed) Problem() *problem.Problem {
	return &problem.Problem{
		File: n.read.file, Line: n.read.line,
		Cause: fmt.Sprintf("The app expects a %s database (%s), and %s asks for none.", engineName(n.Engine), n.why(), appconfig.FileName),
		Next: fmt.Sprintf("Set \"database\": %q in %s, which `ghosty init NAME --existing` does along with the migration. "+
			"For a database that is hosted elsewhere, list DATABASE_URL under \"secrets\" and store its address with `ghosty secrets set DATABASE_URL`.", n.Engine, appconfig.FileName),
	}
}

func (n DatabaseNeed) why() string {
	return fmt.Sprintf("it uses %s, and %s reads the address", n.evidence, n.read.file)
}

func engineName(engine appconfig.Database) string {
	return map[appconfig.Database]string{appconfig.Postgres: "PostgreSQL", appconfig.SQLite: "SQLite"}[engine]
}

// EngineFor returns the engine that an app's code is written for, or "" if that does not show.
func EngineFor(source fs.FS) appconfig.Database {
	a := newApp(source, appconfig.Config{})
	a.detect() // It reads the manifests, whether or not it finds a plan.
	engine, _ := a.databaseEngine()
	return engine
}

// databaseEngine returns the engine that the app is written for, or "" if that does not show.
func (a *app) databaseEngine() (engine appconfig.Database, evidence string) {
	postgres := a.dependsOn("pg", "postgres", "pg-promise", "@neondatabase/serverless", "slonik", "psycopg", "psycopg2", "psycopg2-binary", "psycopg-binary", "asyncpg", "pg8000")
	// An ORM's settings outrank the drivers, of which an app may have several.
	dialects := map[string]appconfig.Database{"postgresql": appconfig.Postgres, "postgres": appconfig.Postgres, "sqlite": appconfig.SQLite, "turso": appconfig.SQLite}
	for _, p := range a.packages {
		if dialect := setting(p.settings("drizzle.config"), "dialect"); dialect != "" {
			// An app that moved to another database often keeps its template's settings.
			if dialects[dialect] == appconfig.Postgres && postgres == "" && a.dependsOn("mysql2", "mongodb", "mongoose") != "" {
				return "", ""
			}
			return dialects[dialect], "Drizzle"
		}
		if provider := p.prismaSetting("provider"); provider != "" {
			return dialects[provider], "Prisma"
		}
	}
	if postgres != "" {
		return appconfig.Postgres, postgres
	}
	if containsAny(a.text("go.mod"), "github.com/jackc/pgx", "github.com/lib/pq", "gorm.io/driver/postgres") {
		return appconfig.Postgres, "a PostgreSQL driver"
	}
	// Only these SQLite drivers take a file: URL, which is what DATABASE_URL holds.
	if sqlite := a.dependsOn("@libsql/client", "libsql"); sqlite != "" {
		return appconfig.SQLite, sqlite
	}
	return "", ""
}

// databaseNeed returns nil unless the app has a driver and reads DATABASE_URL: many templates bring a driver that the app never uses.
func (a *app) databaseNeed() *DatabaseNeed {
	engine, evidence := a.databaseEngine()
	if engine == "" {
		return nil
	}
	read := a.search(func(line string) bool {
		before, _, found := strings.Cut(line, "DATABASE_URL")
		return found && !strings.HasSuffix(before, "_") || containsAny(line, "dj_database_url.config(", "env.db(") ||
			engine == appconfig.SQLite && strings.Contains(line, "DATABASE_PATH")
	})
	if !read.found() {
		return nil
	}
	return &DatabaseNeed{engine, evidence, read}
}

// suppliesDatabase reports whether the config says where DATABASE_URL comes from.
func (a *app) suppliesDatabase() bool {
	return a.config.Database != "" || a.config.Env["DATABASE_URL"] != "" || slices.Contains(a.config.Secrets, "DATABASE_URL")
}

// checkDatabase notes a database that the config lacks, or tables that nothing would create.
func (a *app) checkDatabase(plan *Plan) {
	switch {
	case len(plan.Commands()) == 0:
	case !a.suppliesDatabase():
		if plan.MissingDatabase = a.databaseNeed(); plan.MissingDatabase != nil {
			lack := plan.MissingDatabase.Problem()
			plan.warn(WarnNoDatabase, lack.Cause, lack.Next)
		}
	case a.config.Database != "" && plan.Migrate == "":
		if command, tool := a.migrationCommand(); command != "" && !a.hasSQLMigrations() {
			plan.warn(WarnNoMigration, fmt.Sprintf("The app keeps its tables' definitions with %s, and no deploy applies them.", tool),
				fmt.Sprintf(`Set "migrate": %q in %s.`, command, appconfig.FileName))
		}
		if skipped := migrate.Skipped(a.files); skipped != nil {
			plan.warn(WarnNoMigration, fmt.Sprintf("No deploy applies these files: %s.", migrate.List(skipped)),
				"Move each migration up into the folder migrations, or give it a folder there in which it is named migration.sql.")
		}
	}
}

func (a *app) hasSQLMigrations() bool {
	return len(a.glob("migrations/*.sql"))+len(a.glob("migrations/*/migration.sql")) > 0
}

// migrationCommand returns the command that brings the app's tables up to date and the tool that it runs, or "".
func (a *app) migrationCommand() (command, tool string) {
	for _, p := range a.packages {
		if command, tool = p.migrationCommand(); command != "" {
			if p.dir != "." {
				command = within(p.dir, "npx --no-install "+command) // Only the app's own package has its programs on PATH.
			}
			return command, tool
		}
	}
	switch {
	case a.dependsOn("flask-migrate") != "" && a.has("migrations/env.py"):
		return "python -m flask db upgrade", "Flask-Migrate"
	case a.dependsOn("alembic") != "" && a.has("alembic.ini"):
		return "python -m alembic upgrade head", "Alembic"
	}
	return "", ""
}

func (p *nodePackage) migrationCommand() (command, tool string) {
	provider := p.prismaSetting("provider")
	switch {
	case p.uses("drizzle-kit") != "" && p.settings("drizzle.config") != "":
		out := cmp.Or(setting(p.settings("drizzle.config"), "out"), "drizzle")
		scripts := strings.Join(slices.Collect(maps.Values(p.Scripts)), "\n")
		// An app that pushes its schema often has a folder of migrations that fell behind long ago.
		pushes := runs(scripts, "drizzle-kit push") && (!runs(scripts, "drizzle-kit migrate") || p.has(".replit"))
		if !pushes && p.has(p.path(path.Join(out, "meta/_journal.json"))) {
			return "drizzle-kit migrate", "Drizzle"
		}
		return p.drizzlePush(), "Drizzle"
	case provider != "" && p.uses("prisma") != "" && p.hasFolder(p.path("prisma/migrations")):
		return "prisma migrate deploy", "Prisma"
	case provider != "" && p.uses("prisma") != "":
		if major := majorOf(p.dependencies()["prisma"]); len(major) == 1 && major < "7" {
			return "prisma db push --skip-generate", "Prisma" // Generating would write to the read-only code folder.
		}
		return "prisma db push", "Prisma"
	case p.uses("knex") != "" && p.settings("knexfile") != "":
		return "knex migrate:latest", "Knex"
	case p.uses("sequelize-cli") != "" && (p.hasFolder(p.path("migrations")) || p.find(".sequelizerc") != ""):
		return "sequelize db:migrate", "Sequelize"
	}
	for _, script := range []string{"db:migrate", "migrate", "migration:run", "db:push"} {
		if p.dir == "." && p.Scripts[script] != "" {
			return "npm run " + script, fmt.Sprintf("its %q script", script)
		}
	}
	return "", ""
}
