package ops

import (
	"iter"
	"reflect"
	"strings"

	"github.com/ghosty/ghosty/api"
)

// Field is one of an input's JSON fields.
type Field struct {
	Name     string
	Required bool
	Audited  bool
	Value    reflect.Value
}

// Fields walks the JSON fields of the struct that in points to, including those of embedded structs.
func Fields(in any) iter.Seq[Field] {
	return func(yield func(Field) bool) {
		value := reflect.ValueOf(in).Elem()
		for _, field := range reflect.VisibleFields(value.Type()) {
			name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name == "" || name == "-" {
				continue
			}
			if !yield(Field{name, options == "", field.Tag.Get("audit") == "true", value.FieldByIndex(field.Index)}) {
				return
			}
		}
	}
}

// checkInput refuses a required text that is missing, and text that no database or process could take.
func checkInput(in any) error {
	for field := range Fields(in) {
		if field.Value.Kind() != reflect.String {
			continue
		}
		if field.Required && field.Value.IsZero() {
			return api.Errorf(api.CodeInvalidInput, "The field %s is missing.", field.Name).Then("Give it a value and try again.")
		}
		if text := field.Value.String(); text != storable(text) {
			return api.Errorf(api.CodeInvalidInput, "The field %s is not plain text.", field.Name).
				Then("Send it as UTF-8 without NUL characters. Encode binary data as base64.")
		}
	}
	return nil
}

func checkConfirmation(call *Call, in any) error {
	confirmation, ok := in.(interface{ Typed() string })
	if !ok {
		return nil
	}
	subject := call.App.Name
	if named, ok := in.(interface{ Subject() string }); ok {
		subject = named.Subject()
	}
	if subject == "" || confirmation.Typed() != subject {
		return api.Errorf(api.CodeConfirmationMismatch, "The confirmation does not match the name, so nothing was changed.").
			Then("If the person really wants this, give the exact name as the separate confirmation.")
	}
	return nil
}

// storable drops what PostgreSQL refuses in text.
func storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "")
}
