package terminal

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/problem"
)

// Codes of failures that arise on this computer.
const (
	CodeUsage     api.Code = "USAGE"
	CodeCancelled api.Code = "CANCELLED"
	// CodeFailed is any failure that has no code of its own.
	CodeFailed api.Code = "FAILED"
)

// Usagef is a failure for a command that was typed wrongly. It exits with status 2.
func Usagef(format string, args ...any) *api.Error {
	return api.Errorf(CodeUsage, format, args...)
}

// Explain gives any error a code and a next step.
func Explain(err error) *api.Error {
	code := api.CodeInvalidInput
	if mistake, ok := errors.AsType[*problem.Problem](err); ok && mistake.File == appconfig.FileName && mistake.Line > 0 {
		code = api.CodeConfigInvalid
	}
	if failure, ok := errors.AsType[*api.Error](appconfig.Explain(code, err)); ok {
		return failure
	}
	if errors.Is(err, context.Canceled) {
		return api.Errorf(CodeCancelled, "Cancelled.").Then("Run it again when you are ready. Any work that the server had already accepted goes on there.")
	}
	return api.Errorf(CodeFailed, "%v", err).Then("Put that right and try again. `ghosty preflight` checks this computer.")
}

// Success is the result object of a command or a tool that worked.
func Success(result any) json.RawMessage { return prepend("ok", true, result) }

// Failure is the result object of a command or a tool that failed.
func Failure(err error) json.RawMessage { return prepend("ok", false, Explain(err)) }

// prepend encodes fields as a JSON object whose first member is key.
func prepend(key string, value, fields any) json.RawMessage {
	object := encode(map[string]any{key: value})
	members, isObject := bytes.CutPrefix(encode(fields), []byte("{"))
	if !isObject || string(members) == "}" {
		return object
	}
	object[len(object)-1] = ','
	return append(object, members...)
}

// encode writes one line of JSON that is safe to show on a terminal.
func encode(value any) []byte {
	var plain bytes.Buffer
	encoder := json.NewEncoder(&plain)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // Results are plain data: this is a mistake in a result's type.
	}
	safe := make([]byte, 0, plain.Len())
	for _, r := range string(bytes.TrimSpace(plain.Bytes())) {
		if steers(r) {
			safe = fmt.Appendf(safe, `\u%04x`, r)
		} else {
			safe = append(safe, string(r)...)
		}
	}
	return safe
}

// Fail ends a command that failed, and returns its exit status.
func (t *Terminal) Fail(err error) int {
	t.Status("")
	failure := Explain(err)
	if t.JSON {
		t.write(t.Out, string(Failure(failure))+"\n")
	} else {
		t.showFailure(failure)
	}
	switch failure.Code {
	case CodeUsage:
		return 2
	case api.CodeCLIOutdated:
		return 3
	default:
		return 1
	}
}

func (t *Terminal) showFailure(failure *api.Error) {
	for _, line := range failure.LogTail {
		t.Notef("  | %s", line)
	}
	for _, warning := range failure.Warnings {
		t.Notef("Warning: %s %s", OneLine(warning.Text), OneLine(warning.Next))
	}
	t.Notef("Error: %s", failure.Message)
	if failure.Diagnosis != nil {
		t.Notef("")
		ShowDiagnosis(t.Notef, *failure.Diagnosis)
	} else if failure.Next != "" {
		t.Notef("%s", failure.Next)
	}
}
