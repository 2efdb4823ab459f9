package buildplan

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/internal/appconfig"
)

// migratingVerbs holds, for each tool, the arguments with which it changes a database's tables.
var migratingVerbs = map[string][]string{
	"drizzle-kit": {" push ", " migrate "}, "prisma": {" migrate deploy ", " db push "}, "knex": {" migrate:latest "},
	"sequelize": {" db:migrate "}, "sequelize-cli": {" db:migrate "}, "rails": {" db:migrate ", " db:prepare "}, "rake": {" db:migrate "},
	"manage.py": {" migrate "}, "django-admin": {" migrate "}, "alembic": {" upgrade "}, "flask": {" db upgrade "}, "artisan": {" migrate "},
}

// migrates reports whether a command line runs such a tool, whatever starts it: python, uv run, bundle exec.
func migrates(command string) bool {
	const mostArguments = 6
	for _, call := range calls(command) {
		for i, word := range call {
			tool, _, _ := strings.Cut(path.Base(word), "@")
			if verbs := migratingVerbs[tool]; verbs != nil && containsAny(strings.Join(call[i:min(i+1+mostArguments, len(call))], " ")+" ", verbs...) {
				return true
			}
		}
	}
	return false
}

// migrateBeforeStart gives the migration step the migrations that the app's start begins with. Run only at the start, they
// would pass the guard against lost data. One that cannot be taken out of the start then finds nothing left to do there.
func (a *app) migrateBeforeStart(plan *Plan) {
	image, managed := a.readImage(plan.Dockerfile), a.config.Database != ""
	if keepsFiles := len(a.config.Persist) > 0 || image.volume; !managed && (!keepsFiles || slices.Contains(a.config.Secrets, "DATABASE_URL")) {
		return
	}
	// A migration command would take the place of the files in migrations.
	mayTake := !managed || plan.Migrate != "" || !a.hasSQLMigrations()
	start := strings.TrimPrefix(plan.Start, loadPages)
	// A database that is some file may not be among those that are kept, and so must still be made at the start.
	if pages := strings.TrimSuffix(plan.Start, start); managed && mayTake && migrates(start) {
		start = plan.takeMigrations(start)
		plan.Start = pages + start
	}
	scripts := scriptReader{app: a, image: image, seen: map[string]bool{}}
	whole := scripts.writeOut(cmp.Or(start, image.start()), ".")
	if !migrates(whole) {
		return
	}
	danger := "where nothing stops it from dropping data"
	if mayTake && a.migrate.command == "" && !migrates(plan.takeMigrations(whole)) {
		danger = "so after a rollback or a restore nothing stops it from dropping data"
	}
	plan.warn(WarnNoMigration, fmt.Sprintf("The app changes its database's tables each time it starts, %s.", danger),
		fmt.Sprintf(`Take that command out of what starts the app, and have it as "migrate" in %s.`, appconfig.FileName))
}

// takeMigrations adds the migrations that a command line begins with to the migration step, and returns the rest of it.
func (p *Plan) takeMigrations(rest string) string {
	const mostLinks = 32
	setUp, planned := "", p.Migrate
	for range mostLinks {
		link, after, found := strings.Cut(rest, "&&")
		if link = strings.TrimSpace(link); !found || !standsAlone(link) {
			break
		}
		if runs(link, "cd", "export") {
			setUp += link + " && "
		} else if !migrates(link) {
			break
		} else if p.because("The migration step runs %q, which the start begins with.", link); !sameMigration(setUp+link, planned) {
			p.Migrate = Sequence(nonEmpty(p.Migrate, setUp+link))
		}
		rest = strings.TrimSpace(after)
	}
	return setUp + rest
}

// standsAlone reports whether a command means the same outside the script or the command line that it is in.
func standsAlone(command string) bool {
	return !strings.ContainsAny(command, shellSyntax+"&") && !containsAny(command, "$0", "$1", "$2", "$@", "$*", "${") &&
		!isCall(strings.Fields(command), "if", "while", "until", "for", "!", "{")
}

// sameMigration reports whether the planned migration is the start's, but for the flags that suit it to the migration step.
func sameMigration(atStart, planned string) bool {
	plain := strings.NewReplacer("npx --no-install ", "", "npx ", "", " --noinput", "", " --no-input", "", " --skip-generate", "").Replace
	return plain(atStart) == plain(planned) || sparesATable(plain(planned), plain(atStart))
}
