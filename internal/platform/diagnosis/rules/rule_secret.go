package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/store"
)

var (
	_ = register(certain, requiredSecret)
	_ = register(specific, namedVariable)
	_ = register(likely, unnamedVariable)
)

// requiredSecret is a secret that the config requires, and that is not set.
func requiredSecret(f *Facts) *finding {
	if !f.failedAt(store.StageSecrets) {
		return nil
	}
	d := missingVariables(f, f.Failure.Missing)
	for _, name := range f.Failure.Missing {
		d.cite(f.Code.find(appconfig.FileName, `"`+name+`"`))
	}
	return d
}

const (
	absence      pattern = `(?i)missing|not set|unset|required|requires|undefined|not defined|not configured|not provided|not found|must |empty|please (set|provide|define|add)|\bset (the|a)\b|by setting|KeyError|\bno \S+ (set|found|provided|given)|needs?\b|invalid environment`
	variableName pattern = `\b([A-Z][A-Z0-9]{1,30}(?:_[A-Z0-9]{1,30}){0,6})\b`
	credential   pattern = `(?i)api.?key|secret|token|password|credential|\bkey\b|_key\b|\bdsn\b`
)

// namedVariable is an error that says a variable is absent, when it really is.
func namedVariable(f *Facts) *finding {
	var names []string
	var quotes []api.Evidence
	reads := f.variablesRead()
	// A list of names follows its heading, indented.
	heading := ""
	for i, line := range f.report {
		if !pattern(`^(\s|- |$)`).matches(line) {
			heading = line
		}
		if !absence.matches(heading+" "+line) || f.report.isSource(i) || pattern(`ReferenceError|NameError|error TS|undefined: |^\s+code: `).matches(line) {
			continue
		}
		for _, match := range variableName.captureAll(line) {
			name := match[0]
			_, stored := f.secret(name)
			sounds := strings.Contains(name, "_") && (credential.matches(name) || pattern(`(?i)\benv(ironment)?\b`).matches(heading+" "+line))
			if (reads[name].File != "" || stored || sounds && !strings.HasPrefix(name, "ERR_")) && f.lacks(name) && !slices.Contains(names, name) {
				names, quotes = append(names, name), append(quotes, f.quote(line), reads[name])
			}
		}
	}
	if names == nil {
		return nil
	}
	return missingVariables(f, names).cite(quotes...)
}

func (f *Facts) variablesRead() map[string]api.Evidence {
	reads := map[string]api.Evidence{}
	if len(f.report) > 0 {
		for _, read := range f.Code.variables() {
			reads[read.Text] = read
		}
	}
	return reads
}

// unnamedVariable is an error about a value that is absent, in a statement that takes one from a variable that is.
func unnamedVariable(f *Facts) *finding {
	const noValue pattern = `(?i)undefined|\bnull\b|NoneType|\bNone\b|missing|required|provide|must |empty|Invalid URL|Failed to parse URL`
	evidence := f.error()
	if !noValue.matches(evidence.Text) || pattern(`ReferenceError|NameError|SyntaxError|error TS|Type error|\.go:\d+:\d+`).matches(evidence.Text) {
		return nil
	}
	statement := f.Code.statement(evidence.File, evidence.Line)
	property := pattern(`\(reading '(\w+)'\)|has no attribute '(\w+)'`).capture(evidence.Text)
	var suspects []api.Evidence
	for _, read := range f.Code.variables() {
		if !f.lacks(read.Text) {
			continue
		}
		for _, spelling := range append(f.Code.aliases(read), read.Text) {
			used := spelling + `\b`
			if property != nil {
				used = spelling + `["')\]]*\.` + property[0] + `\b`
			}
			if mentions(statement, `\b`+used) {
				return missingVariables(f, []string{read.Text}).cite(evidence, read)
			}
		}
		if credential.matches(read.Text) {
			suspects = append(suspects, read)
		}
	}
	// An SDK that asks for its key from deep inside points at no line, but the app may lack only one key.
	if len(suspects) == 1 && property == nil && credential.matches(evidence.Text) {
		return missingVariables(f, []string{suspects[0].Text}).cite(evidence, suspects[0])
	}
	return nil
}

// missingVariables says how the failed work gets some variables, which depends on where else they are set.
func missingVariables(f *Facts, names []string) *finding {
	const mostSteps = 4
	_, stored := f.secret(names[0])
	switch {
	case isDatabaseVariable(names[0]) && !stored && !f.failedAt(store.StageSecrets):
		return noDatabase(f)
	case names[0] == filesVariable:
		return found(api.VerdictConfigInvalid, "%s uses %s, which only a running app with file storage gets.", f.subject(), filesVariable).
			fix(`Set "fileStorage": true in app.config.json, and use the variable only at run time.`)
	}

	target := f.target()
	d := found(api.VerdictMissingSecret, "%s needs %s, and was not given it.", f.subject(), strings.Join(names, ", "))
	if f.Code.first(".env.example", ".env.sample") != "" || f.Code.search("dotenv").File != "" {
		d.Explanation += " A .env file stays on your computer."
	}
	for _, name := range names[:min(len(names), mostSteps)] {
		secret, stored := f.secret(name)
		switch {
		case f.given(name, target):
			d.fix("%s has been set since this deploy, so only a new deploy is needed.", name)
		case stored:
			d.Explanation += fmt.Sprintf(" %s is set for %s, but not for %s.", name, secret.Target, target)
			d.fix("%s", widen(secret, target))
		case target == api.TargetLive:
			d.fix("Ask the person for the value, and store it with `ghosty secrets set %s` or the set_secret tool. Never write it into the code.", name)
		default:
			d.fix("Ask the person for the value, and store it with `ghosty secrets set %s --target live,%s`, or the set_secret tool and that target.", name, target)
		}
	}
	// Storing a secret restarts an app that is running.
	d.changesCode = !f.Deploy.WentLive
	return d
}

// widen is the step that gives a stored secret to one more target.
func widen(secret api.Secret, target string) string {
	return fmt.Sprintf("If the person agrees that the %s may have it, run `ghosty secrets set %s --target %s,%[1]s`, or call set_secret with that target and no value.",
		target, secret.Name, secret.Target)
}

// withheldSecrets returns steps for the secrets that the code reads, and that this preview or build did not get.
// Code often goes on without one, and fails later or only misbehaves.
func withheldSecrets(f *Facts) (steps []string) {
	const bundled pattern = `^(VITE|NEXT_PUBLIC|REACT_APP|PUBLIC|NUXT_PUBLIC)_`
	if len(f.Secrets) == 0 {
		return nil
	}
	for _, read := range f.Code.variables() {
		target := f.target()
		if bundled.matches(read.Text) {
			target = api.TargetBuild
		} else if target == api.TargetBuild {
			continue // Most of what the code reads is for run time.
		}
		_, plain := f.config().Env[read.Text]
		if secret, stored := f.secret(read.Text); stored && !plain && !f.given(read.Text, target) && target != api.TargetLive && len(steps) < 2 {
			steps = append(steps, fmt.Sprintf("The code reads %s, which is set for %s but not for %s. %s", read.Text, secret.Target, target, widen(secret, target)))
		}
	}
	return steps
}
