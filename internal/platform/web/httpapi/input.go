package httpapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// decodeInput returns a pointer to the operation's input. Its errors never quote the request, which may hold a secret.
func decodeInput(r *http.Request, spec *api.Spec) (any, *api.Error) {
	in := reflect.New(spec.In).Interface()
	upload, takesUpload := in.(interface{ Stream() *api.Upload })
	form, err := r.MultipartReader()
	if !takesUpload || err != nil {
		return in, decodeJSON(r.Body, in)
	}

	input, err := form.NextPart()
	if err != nil || input.FormName() != "input" {
		return nil, malformedUpload()
	}
	if failure := decodeJSON(input, in); failure != nil {
		return nil, failure
	}
	content, err := form.NextPart()
	if err != nil || content.FormName() != "content" {
		return nil, malformedUpload()
	}
	upload.Stream().Content = content
	return in, nil
}

func decodeJSON(body io.Reader, in any) *api.Error {
	text, err := io.ReadAll(io.LimitReader(body, api.MaxInput+1))
	if err != nil {
		return api.Errorf(api.CodeInvalidInput, "The request broke off before its end.").Then("Send it again.")
	}
	if len(text) > api.MaxInput {
		return api.Errorf(api.CodeTooLarge, "The request is larger than the limit of %d MB.", api.MaxInput>>20).Then("Send less at a time.")
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil
	}
	if !json.Valid(text) {
		return api.Errorf(api.CodeInvalidInput, "The request is not valid JSON.").Then("Send one JSON object with %s.", describeFields(in))
	}

	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(in)
	if err == nil {
		return nil
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		name := mismatch.Field[strings.LastIndex(mismatch.Field, ".")+1:]
		return api.Errorf(api.CodeInvalidInput, "The field %s has the wrong type.", name).Then("See its type in %sopenapi.json.", api.Prefix)
	}
	return api.Errorf(api.CodeInvalidInput, "The request has something this operation does not take.").
		Then("Send one JSON object with %s. If the Ghosty CLI sent it, the server is older than the CLI and needs upgrading.", describeFields(in))
}

func describeFields(in any) string {
	var names []string
	for field := range ops.Fields(in) {
		names = append(names, field.Name)
	}
	if len(names) == 0 {
		return "no fields"
	}
	return "only these fields: " + strings.Join(names, ", ")
}

func malformedUpload() *api.Error {
	return api.Errorf(api.CodeInvalidInput, "The upload is not in the expected form.").
		Then("Send a part named input, holding the JSON, and then a part named content.")
}
