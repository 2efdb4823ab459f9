package diagnosis

import (
	"encoding/json"
	"slices"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/clip"
)

const (
	// maxSize bounds a diagnosis as JSON. The smallest MCP result holds two copies of it and of a failed deploy's last lines, in 10 KB.
	maxSize     = 2600
	maxSentence = 700
	maxQuote    = 240
	maxEvidence = 5
	maxChanges  = 10
)

// present redacts a diagnosis, and only then cuts it to size, so that no part of a secret is left.
func present(d api.Diagnosis, redact func(string) string) api.Diagnosis {
	d.Explanation = clip.Marked(redact(d.Explanation), maxSentence)
	for i, step := range d.Steps {
		d.Steps[i] = clip.Marked(redact(step), maxSentence)
	}
	d.Evidence = d.Evidence[:min(len(d.Evidence), maxEvidence)]
	for i, evidence := range d.Evidence {
		d.Evidence[i].Text = clip.Marked(redact(evidence.Text), maxQuote)
		if redact(evidence.File) != evidence.File || len(evidence.File) > maxQuote {
			d.Evidence[i].File, d.Evidence[i].Line = "", 0
		}
	}
	if d.Changed != nil {
		pickChanges(d.Changed, d.Evidence, redact)
	}
	for size(d) > maxSize && dropDetail(&d) {
	}
	return d
}

// pickChanges keeps a few of the changed files, starting with those that the evidence names.
func pickChanges(changed *api.Changed, evidence []api.Evidence, redact func(string) string) {
	named, others := []api.FileChange{}, []api.FileChange{}
	for _, file := range changed.Files {
		if slices.ContainsFunc(evidence, func(e api.Evidence) bool { return e.File == file.Path }) {
			named = append(named, file)
		} else if len(others) < maxChanges && redact(file.Path) == file.Path {
			others = append(others, file)
		}
	}
	kept := append(named, others...)
	kept = kept[:min(len(kept), maxChanges)]
	changed.Files, changed.MoreFiles = kept, len(changed.Files)-len(kept)
	changed.Secrets = changed.Secrets[:min(len(changed.Secrets), maxChanges)]
}

// dropDetail removes the least useful part that is left, and reports whether there was one.
func dropDetail(d *api.Diagnosis) bool {
	switch changed := d.Changed; {
	case changed != nil && len(changed.Files) > 0:
		changed.Files, changed.MoreFiles = changed.Files[:len(changed.Files)-1], changed.MoreFiles+1
	case len(d.Evidence) > 1:
		d.Evidence = d.Evidence[:len(d.Evidence)-1]
	case changed != nil:
		d.Changed = nil
	case len(d.Steps) > 1:
		d.Steps = d.Steps[:len(d.Steps)-1]
	default:
		return false
	}
	return true
}

func size(d api.Diagnosis) int {
	encoded, _ := json.Marshal(d) // It is plain data.
	return len(encoded)
}
