package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/api"
)

// finding is a rule's diagnosis, under construction.
type finding struct {
	api.Diagnosis
	// changesCode is set if the steps take effect only with another deploy.
	changesCode bool
}

func found(verdict api.Verdict, explanation string, args ...any) *finding {
	return &finding{Diagnosis: api.Diagnosis{
		Verdict: verdict, Explanation: fmt.Sprintf(explanation, args...), Steps: []string{}, Evidence: []api.Evidence{},
	}}
}

// fix adds a step that needs a deploy after it.
func (d *finding) fix(step string, args ...any) *finding {
	d.changesCode = true
	return d.advise(step, args...)
}

// advise adds a step that needs none.
func (d *finding) advise(step string, args ...any) *finding {
	d.Steps = append(d.Steps, fmt.Sprintf(step, args...))
	return d
}

// cite adds evidence, leaving out what is empty or there already.
func (d *finding) cite(evidence ...api.Evidence) *finding {
	for _, e := range evidence {
		if e.Text = strings.TrimSpace(e.Text); e.Text != "" && !slices.Contains(d.Evidence, e) {
			d.Evidence = append(d.Evidence, e)
		}
	}
	return d
}

// place names where evidence points, or else returns a vaguer phrase.
func place(e api.Evidence, otherwise string) string {
	switch {
	case !plainPath.matches(e.File):
		return otherwise
	case e.Line == 0:
		return e.File
	default:
		return fmt.Sprintf("%s at line %d", e.File, e.Line)
	}
}
