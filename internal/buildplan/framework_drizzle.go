package buildplan

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// drizzlePush is the command that pushes a package's schema. A push drops every table that the schema lacks, so it is
// kept away from the one that connect-pg-simple makes for sessions.
func (p *nodePackage) drizzlePush() string {
	const plain = "drizzle-kit push"
	if p.dependsOn("connect-pg-simple") == "" {
		return plain
	}
	store := p.mention("createTableIfMissing: true")
	if !store.found() {
		return plain
	}
	table := cmp.Or(setting(strings.Join(p.code(store.file), "\n"), "tableName"), "session")
	defined := regexp.MustCompile(`pgTable\(\s*["']` + regexp.QuoteMeta(table) + `["']`)
	settings := p.settings("drizzle.config")
	schema := setting(settings, "schema")
	// With any of these flags the config is not read, so they can stand in only for a simple one.
	if containsAny(settings, "Filter", "casing") || !p.has(p.path(schema)) ||
		slices.ContainsFunc(p.serverSources(), func(file string) bool { return defined.MatchString(strings.Join(p.code(file), "\n")) }) {
		return plain
	}
	return fmt.Sprintf(`%s --dialect postgresql --schema %s --url "$DATABASE_URL" --tablesFilter %s`, plain, shellWord(schema), shellWord("!"+table))
}

// sparesATable reports whether a command is what drizzlePush makes of another, a push by the usual config.
func sparesATable(command, push string) bool {
	added := regexp.MustCompile(` --force| --dialect postgresql --schema (["'][^"']*["']|\S+) --url "\$DATABASE_URL" --tablesFilter ["']![^"']*["']| --tablesFilter \S+`)
	usual := regexp.MustCompile(` --force| --verbose| --config[ =](\./)?drizzle\.config\.[cm]?[jt]s\b`)
	return strings.Contains(command, "--tablesFilter") && added.ReplaceAllString(command, "") == usual.ReplaceAllString(push, "")
}

// updateDrizzleKit undoes what `npm audit fix --force` does to it: a downgrade to a release with no push or migrate command.
func (n *nodePlanner) updateDrizzleKit() {
	p, version := n.root, n.root.dependencies()["drizzle-kit"]
	minor, isEarly := strings.CutPrefix(strings.TrimLeft(version, "^~"), "0.1")
	if isEarly && strings.Index(minor, ".") == 1 && runs(p.reach(p.migrate.command), "drizzle-kit push", "drizzle-kit migrate") {
		p.added["drizzle-kit"] = "^0.31"
		n.plan.because("drizzle-kit %s lacks the migration's command, so 0.31 is installed in its place.", version)
	}
}
