package rules

import (
	"regexp"
	"slices"
	"sync"
)

// pattern is a regular expression that is compiled when first used.
type pattern string

// plainPath is a path that a step may repeat: too short and too bare to be a sentence.
const plainPath pattern = `^[\pL\pN_@$+./\[\]()-]{1,120}$`

var compiled sync.Map

func (p pattern) regexp() *regexp.Regexp {
	known, ok := compiled.Load(p)
	if !ok {
		known = regexp.MustCompile(string(p))
		compiled.Store(p, known)
	}
	return known.(*regexp.Regexp)
}

func (p pattern) matches(text string) bool { return p.regexp().MatchString(text) }

// capture returns the groups that took part in the first match, or nil if there is no match.
func (p pattern) capture(text string) []string {
	match := p.regexp().FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	return slices.DeleteFunc(match[1:], func(group string) bool { return group == "" })
}

// captureAll is capture for every match.
func (p pattern) captureAll(text string) (matches [][]string) {
	for _, match := range p.regexp().FindAllStringSubmatch(text, -1) {
		matches = append(matches, slices.DeleteFunc(match[1:], func(group string) bool { return group == "" }))
	}
	return matches
}
