package buildplan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/internal/appconfig"
)

// migrates reports whether a command line changes a database's tables, whatever runs the tool: python, uv run, bundle exec.
func migrates(command string) bool {
	for _, call := range calls(command) {
		for i, word := range call {
			if isCall(slices.Concat([]string{path.Base(word)}, call[i+1:min(i+3, len(call))]),
				"drizzle-kit push", "drizzle-kit migrate", "prisma migrate deploy", "prisma db push", "knex migrate:latest", "sequelize db:migrate", "sequelize-cli db:migrate",
				"manage.py migrate", "alembic upgrade", "flask db upgrade", "rails db:migrate", "rails db:prepare", "artisan migrate") {
				return true
			}
		}
	}
	return false
}

// migrateBeforeStart gives the migration step the migrations that the app's start begins with. Run only at the start, they
// would pass the guard against lost data. Those in a script or an image cannot be taken out, and then find nothing left to do.
func (a *app) migrateBeforeStart(plan *Plan) {
	var image string
	var volume bool
	if plan.Dockerfile != "" {
		image, volume = a.imageStart(plan.Dockerfile)
	}
	if a.config.Database == "" && len(a.config.Persist) == 0 && !volume {
		return
	}
	// A migration command would take the place of the files in migrations.
	mayTake := plan.Migrate != "" || a.config.Database == "" || !a.hasSQLMigrations()
	rest := strings.TrimPrefix(plan.Start, loadPages)
	if mayTake && migrates(rest) {
		plan.Start = strings.TrimSuffix(plan.Start, rest) + plan.takeMigrations(rest)
	}
	whole := a.withScripts(cmp.Or(strings.TrimPrefix(plan.Start, loadPages), image), ".", map[string]bool{})
	if !migrates(whole) {
		return
	}
	danger := "where nothing stops it from dropping data"
	if mayTake && !migrates(plan.takeMigrations(whole)) {
		danger = "so after a rollback or a restore nothing stops it from dropping data"
	}
	plan.warn(WarnNoMigration, fmt.Sprintf("The app changes its database's tables each time it starts, %s.", danger),
		fmt.Sprintf(`Take that command out of what starts the app, and set it as "migrate" in %s.`, appconfig.FileName))
}

// takeMigrations adds the migrations that a command line begins with to the migration step, and returns the rest of it.
func (p *Plan) takeMigrations(rest string) string {
	setUp := ""
	plain := strings.NewReplacer("npx ", "", " --noinput", "", " --no-input", "").Replace
	for len(setUp)+len(p.Migrate) < maxCommand {
		link, after, found := strings.Cut(rest, "&&")
		if link = strings.TrimSpace(link); !found || strings.ContainsAny(link, shellSyntax+"&") {
			break
		}
		if runs(link, "cd", "export") {
			setUp += link + " && "
		} else if !migrates(link) {
			break
		} else if p.because("The migration step runs %q, which the start begins with.", link); plain(setUp+link) != plain(p.Migrate) {
			p.Migrate = Sequence(nonEmpty(p.Migrate, setUp+link))
		}
		rest = strings.TrimSpace(after)
	}
	return setUp + rest
}

// withScripts writes out, once each, the shell scripts and package scripts that a command line calls from a folder.
// The result is for reading: only its beginning, while that has no shell syntax, can be run.
func (a *app) withScripts(command, dir string, seen map[string]bool) string {
	const mostScripts = 8
	links := strings.Split(command, "&&")
	for i, link := range links {
		links[i] = strings.TrimSpace(link)
		if to, found := strings.CutPrefix(links[i], "cd "); found && len(dir) < maxCommand {
			dir = path.Join(dir, to)
		}
		name, lines := a.scriptRunBy(link, dir)
		if name == "" || seen[name] || len(seen) == mostScripts {
			continue
		}
		seen[name] = true
		script := a.withScripts(strings.Join(lines, " && "), dir, seen)
		if strings.ContainsAny(links[i], shellSyntax+"&=") {
			script = links[i] + " && " + script // The script may depend on how it is called, so none of it is taken.
		}
		links[i] = script
	}
	return strings.Join(nonEmpty(links...), " && ")
}

// scriptRunBy returns the script that a command runs, and those of its lines that do something.
func (a *app) scriptRunBy(command, dir string) (name string, lines []string) {
	for _, call := range calls(command) {
		var p nodePackage
		if isCall(call, "npm", "pnpm", "yarn", "bun") && json.Unmarshal([]byte(a.text(path.Join(dir, "package.json"))), &p) == nil {
			if name, _ = p.scriptCalled(strings.Join(call, " ")); name != "" {
				return dir + " " + name, append([]string{"export PATH=$PWD/node_modules/.bin:$PATH"}, p.expand("npm run "+name)...)
			}
		}
		for _, word := range call {
			if !strings.HasSuffix(word, ".sh") && !strings.HasSuffix(word, "entrypoint") {
				continue
			}
			// An image may keep it elsewhere than the code does.
			base := path.Base(word)
			if found := a.glob(base, "*/"+base, "*/*/"+base); len(found) == 1 {
				name = found[0]
			} else if name = path.Join(dir, word); !a.has(name) {
				continue
			}
			return name, slices.DeleteFunc(a.lines(name), func(line string) bool {
				return isCall(strings.Fields(line), "echo", "set") && !strings.ContainsAny(line, "&|;>")
			})
		}
	}
	return "", nil
}
