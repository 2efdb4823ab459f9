package redact

import (
	"slices"
	"strings"
)

// settingWords are values that people keep among their secrets, and that stand all over ordinary output.
const settingWords = `true false null none enabled disabled auto default production development staging test local
	localhost 127.0.0.1 0.0.0.0 debug info warn warning error trace verbose json text http https utf-8 utf8`

// secretWords in a variable's name say that its value is a secret, whatever it looks like.
const secretWords = "PASS PWD PIN SECRET TOKEN KEY CODE OTP SALT"

// Hides reports whether a variable's value is worth redacting. One that is very short is not, nor a setting such as
// PORT=3000 or DEBUG=true: hiding it would mangle ordinary text, and the gaps would give it away.
func Hides(variable, value string) bool {
	value = strings.ToLower(strings.TrimSpace(value))
	switch {
	case len(value) < shortestValue, value == "true", value == "false":
		return false
	case len(value) > 5 || strings.Trim(value, "0123456789") != "":
		if !slices.Contains(strings.Fields(settingWords), value) {
			return true
		}
	}
	return slices.ContainsFunc(strings.Split(strings.ToUpper(variable), "_"), func(part string) bool {
		return slices.ContainsFunc(strings.Fields(secretWords), func(word string) bool {
			return strings.HasPrefix(part, word) || strings.HasSuffix(part, word)
		})
	})
}

// Values lists those of some variables' values that Hides reports.
func Values(variables map[string]string) (values []string) {
	for variable, value := range variables {
		if Hides(variable, value) {
			values = append(values, value)
		}
	}
	return values
}
