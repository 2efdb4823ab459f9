package envvar

import (
	"regexp"
	"sync"
)

var reads = sync.OnceValue(func() (p struct{ access, tested, fallback, alias *regexp.Regexp }) {
	p.access = regexp.MustCompile(`(?:import\.meta|process)\.env(?:\.|\[["'])$`)
	p.tested = regexp.MustCompile(`(?:\bif\s*\(|!|Boolean\(|typeof |&&|\|\||\?\?)\s*$`)
	p.fallback = regexp.MustCompile(`^(?:["']\])?(?: as \w+)?\)?\s*(?:\|\||\?|&&|[=!]==?)`)
	p.alias = regexp.MustCompile(`(?:const|let|var) (\w+)(?:\s*:[^=]+)?\s*=\s*$`)
	return p
})

// requires reports whether the code around a variable's name cannot do without it. In doubt, it can.
func requires(name, before, after, text string) bool {
	access := reads().access.FindStringIndex(before)
	if access == nil || reads().fallback.MatchString(after) {
		return false
	}
	before = before[:access[0]]
	name = regexp.QuoteMeta(name)
	if alias := reads().alias.FindStringSubmatch(before); alias != nil {
		name += "|" + alias[1]
	}
	value := `[\w.]*\b(?:` + name + `)\b`
	if regexp.MustCompile(`if\s*\([^{;]*!` + value + `[^{;]*\)\s*\{?\s*throw\b`).MatchString(text) {
		return true
	}
	return !reads().tested.MatchString(before) && !regexp.MustCompile(`(?:\bif\s*\(|!|Boolean\()\s*`+value+`|`+value+`\s*(?:\|\||\?|&&|[=!]==?)`).MatchString(text)
}
