package api

import "slices"

// Warning is something that was left out, guessed or found broken by an operation that went on all the same.
type Warning struct {
	Code Code   `json:"code"`
	Text string `json:"text"`
	Next string `json:"next" jsonschema:"What to do about it."`
}

// JoinWarnings puts lists of warnings together, with each warning once. The result is never nil.
func JoinWarnings(lists ...[]Warning) []Warning {
	joined := []Warning{}
	for _, warning := range slices.Concat(lists...) {
		if !slices.Contains(joined, warning) {
			joined = append(joined, warning)
		}
	}
	return joined
}
