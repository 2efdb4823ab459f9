package rules

import (
	"strings"

	"github.com/ghosty/ghosty/api"
)

var _ = register(likely, guardedVariable)

// guardedVariable is an app that gave up inside its own check for an absent variable, in whatever words or language.
func guardedVariable(f *Facts) *finding {
	evidence := f.error()
	if evidence.File == "" {
		source := f.Code.printer(evidence.Text)
		evidence.File, evidence.Line = source.File, source.Line
	}
	guard := f.Code.guard(evidence.File, evidence.Line)
	if guard == "" || compilerError.matches(evidence.Text) || pattern(`SyntaxError`).matches(evidence.Text) {
		return nil
	}
	var names []string
	quotes := []api.Evidence{evidence}
	for _, read := range f.Code.variables() {
		if f.lacks(read.Text) && checksAbsence(guard, append(f.Code.aliases(read), read.Text)) {
			names, quotes = append(names, read.Text), append(quotes, read)
		}
	}
	if names == nil {
		return nil
	}
	return missingVariables(f, names).cite(quotes...)
}

// checksAbsence reports whether code tests that a value, known by any of some names, is absent.
func checksAbsence(code string, names []string) bool {
	value := `(?:process\.env\W{1,2}|os\.[\w.]+\W{2})?\b(?:` + strings.Join(names, "|") + `)\b`
	return mentions(code, `(?:!|\bnot )`+value+`["'\])]*\s*(?:[):|]|or\b)`) ||
		mentions(code, `\bassert\S*[( ]`+value+`["'\])]*\s*(?:[,);]|$)`) ||
		mentions(code, value+`["'\])]*\s*(?:===?|is)\s*(?:""|''|undefined|null|None)`)
}

// printer points at the code that spells out a message, which Go's logger starts with the time.
func (c Code) printer(message string) api.Evidence {
	const shortest = 10
	message = pattern(`^[\d/]{10} [\d:.]+ `).regexp().ReplaceAllString(strings.TrimSpace(message), "")
	if len(message) < shortest {
		return api.Evidence{}
	}
	return c.search(message)
}

// guard returns the condition that a line is, or that opens the short block around it. Otherwise it returns "".
func (c Code) guard(file string, line int) string {
	const longestBlock = 3
	text := c.line(file, line)
	if pattern(`\b(if|assert)\b`).matches(text) {
		return text
	}
	indent := func(text string) int { return len(text) - len(strings.TrimLeft(text, " \t")) }
	for above := line - 1; above >= max(1, line-longestBlock); above-- {
		opening := c.line(file, above)
		switch {
		case pattern(`^\s*if\b.*\{\s*$`).matches(opening), pattern(`^\s*if\b`).matches(opening) && indent(opening) < indent(text):
			return opening
		case pattern(`^\s*(\}|else|elif)`).matches(opening):
			return ""
		}
	}
	return ""
}
