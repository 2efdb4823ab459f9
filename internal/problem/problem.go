// Package problem holds the one description of what is wrong and what to do about it.
package problem

import "github.com/ghosty/ghosty/api"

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

func (p *Problem) Error() string { return p.Cause + " " + p.Next }

// WithCode returns the problem as the API reports it.
func (p *Problem) WithCode(code api.Code) *api.Error {
	return &api.Error{Code: code, Message: p.Cause, Next: p.Next}
}
