package rules

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/api"
)

const (
	variableRead pattern = `(?:\benv\.|\benv[\[(]["']|\benviron\[["']|(?:environ\.get|[gG]etenv|LookupEnv)\(\s*["'])([A-Z][A-Z0-9_]{1,63})\b`
	// withDefault follows the read of a variable that the code can do without.
	withDefault pattern = `^["']?(\s*,\s*[^\s)]|[\])]?\s*(\|\||\?\?|or\b))`
	// supplied are the variables that the platform or the toolchain sets for every app.
	supplied pattern = `^(PORT|HOME|PATH|TMPDIR|NODE_ENV|GHOSTY_(APP|URL|ENV|CONNECT_URL|INTEGRATIONS_URL))$`
)

// variablesIn lists the variables that a piece of code reads and has no default for.
func variablesIn(code string) (names []string) {
	for _, at := range variableRead.regexp().FindAllStringSubmatchIndex(code, -1) {
		quoted := strings.HasPrefix(code[at[1]:], `"`) || strings.HasPrefix(code[at[1]:], "'")
		// After process.env.NAME a comma starts the next argument, and not a default.
		if rest := code[at[1]:]; !withDefault.matches(rest) || !quoted && strings.HasPrefix(strings.TrimSpace(rest), ",") {
			names = append(names, code[at[2]:at[3]])
		}
	}
	return names
}

// longestUnpacking bounds the lines of a statement such as const {A, B} = process.env.
const longestUnpacking = 30

// unpacked lists the variables with no default in such a statement, which ends with the last of the lines.
func unpacked(lines []string) (names []string) {
	if list := pattern(`\{([^{}]*)\}\s*=\s*process\.env\b[^\n]*$`).capture(strings.Join(lines, "\n")); len(list) > 0 {
		for item := range strings.SplitSeq(list[0], ",") {
			names = append(names, pattern(`^\s*([A-Z][A-Z0-9_]{1,63})\s*(?::\s*\w+\s*)?$`).capture(item)...)
		}
	}
	return names
}

// variables lists where the code first reads each variable that it has no default for. The text is the name.
func (c Code) variables() (reads []api.Evidence) {
	seen := map[string]bool{}
	for file := range c.sources() {
		for i, line := range c.lines(file) {
			if !strings.Contains(line, "env") && !strings.Contains(line, "Env") {
				continue
			}
			names := variablesIn(line)
			if pattern(`\}\s*=\s*process\.env\b`).matches(line) {
				names = unpacked(c.lines(file)[max(0, i-longestUnpacking) : i+1])
			}
			for _, name := range names {
				if !seen[name] {
					seen[name], reads = true, append(reads, api.Evidence{File: file, Line: i + 1, Text: name})
				}
			}
		}
	}
	return reads
}

// looksUp reports whether a file spells out a name and reads variables by computed names, as a helper or a loop does.
func (c Code) looksUp(name string) bool {
	const computedRead pattern = `(?:\benv\[|\benviron\[|(?:environ\.get|[gG]etenv|LookupEnv)\()[a-z]`
	spelt := c.search(`'`+name+`'`, `"`+name+`"`)
	return strings.Contains(name, "_") && slices.ContainsFunc(c.lines(spelt.File), computedRead.matches)
}

// target is which secrets the failed work was given.
func (f *Facts) target() string {
	switch {
	case f.building():
		return api.TargetBuild
	case f.Preview != "":
		return api.TargetPreview
	default:
		return api.TargetLive
	}
}

// secret returns the secret that is bound to a variable, for whichever target.
func (f *Facts) secret(variable string) (api.Secret, bool) {
	i := slices.IndexFunc(f.Secrets, func(s api.Secret) bool { return s.EnvVar == variable })
	if i < 0 {
		return api.Secret{}, false
	}
	return f.Secrets[i], true
}

// given reports whether a secret for this target is bound to a variable.
func (f *Facts) given(variable, target string) bool {
	return slices.ContainsFunc(f.Secrets, func(s api.Secret) bool {
		return s.EnvVar == variable && slices.Contains(strings.Split(s.Target, ","), target)
	})
}

// lacks reports whether the failed work ran without a variable.
func (f *Facts) lacks(variable string) bool {
	config := f.config()
	if _, plain := config.Env[variable]; plain || supplied.matches(variable) {
		return false
	}
	if !f.building() && (isDatabaseVariable(variable) && config.Database != "" || variable == filesVariable && config.FileStorage) {
		return false
	}
	if secret, stored := f.secret(variable); stored && f.Deploy.EndedAt != 0 && secret.UpdatedAt.After(f.Deploy.EndedAt.Time()) {
		return true // It came too late for this deploy.
	}
	return !f.given(variable, f.target())
}

const filesVariable = "GHOSTY_FILES_DIR"

func isDatabaseVariable(name string) bool { return name == "DATABASE_URL" || name == "DATABASE_PATH" }

// statement returns a line of code and, while its brackets are open, the few that follow.
func (c Code) statement(file string, line int) string {
	const longest = 8
	text := c.line(file, line)
	for next := line + 1; next < line+longest && line > 0 && strings.Count(text, "(") > strings.Count(text, ")"); next++ {
		text += "\n" + c.line(file, next)
	}
	return text
}

// aliases returns the name that the code gives to a variable's value where it reads it, if it gives one.
func (c Code) aliases(read api.Evidence) []string {
	const assigned pattern = `^\s*(?:export )?(?:const |let |var )?(\w+)\s*:?=\s*(?:process\.env|import\.meta\.env|os\.)[\w.]*(?:[\[(][^\s,]*[\])])?!?;?\s*$`
	return assigned.capture(c.line(read.File, read.Line))
}

// mentions matches an expression that is made of the app's names, and so is not worth keeping compiled.
func mentions(code, expression string) bool {
	matched, _ := regexp.MatchString(expression, code)
	return matched
}
