package cli

import (
	"github.com/ghosty/ghosty/internal/remote"
	"github.com/ghosty/ghosty/internal/terminal"
)

// progress shows the steps of a long flow as they happen.
type progress struct {
	term      *terminal.Terminal
	showedLog bool
}

func (p *progress) show(step remote.Step) {
	if step.Doing != "" {
		p.term.Event("progress", step, "")
		p.term.Status(step.Doing)
		return
	}
	p.showedLog = true
	p.term.Event("log", map[string]string{"line": step.Line}, "")
	p.term.Notef("  %s", step.Line)
}

// withoutRepeats takes the end of the log out of a failure, for a person who has just watched it go by.
func (p *progress) withoutRepeats(err error) error {
	failure := *terminal.Explain(err)
	if p.showedLog && !p.term.JSON {
		failure.LogTail = nil
	}
	return &failure
}
