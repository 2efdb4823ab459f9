// Package problem holds the one description of what is wrong and what to do about it.
package problem

import (
	"fmt"

	"github.com/ghosty/ghosty/api"
)

// Problem is a failure that an app's builder can act on. A package that has more to say embeds it.
// It never quotes a value that may be a secret. The store keeps it under these JSON names.
type Problem struct {
	// Cause says what happened, in whole sentences, and Next what to do about it. No code depends on their wording.
	Cause string `json:"cause"`
	Next  string `json:"next"`
	// File and Line point into the app's folder, where the place is known. Line counts from 1.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// Errorf starts a problem with its cause. Finish it with Then.
func Errorf(format string, args ...any) *Problem {
	return &Problem{Cause: fmt.Sprintf(format, args...)}
}

// Then says what to do next.
func (p *Problem) Then(format string, args ...any) *Problem {
	p.Next = fmt.Sprintf(format, args...)
	return p
}

func (p *Problem) Error() string { return p.Located() + " " + p.Next }

// Located is the cause, after its file and line if both are known.
func (p *Problem) Located() string {
	if p.File == "" || p.Line == 0 {
		return p.Cause
	}
	return fmt.Sprintf("%s, line %d: %s", p.File, p.Line, p.Cause)
}

// WithCode returns the problem as the API reports it.
func (p *Problem) WithCode(code api.Code) *api.Error {
	return &api.Error{Code: code, Message: p.Cause, Next: p.Next}
}
