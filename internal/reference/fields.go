package reference

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// fieldNames lists an object's fields as they were declared, or by name where that is not known.
func fieldNames(object *jsonschema.Schema) []string {
	if object.PropertyOrder != nil {
		return object.PropertyOrder
	}
	return slices.Sorted(maps.Keys(object.Properties))
}

// inputRows has the name, type and meaning of each field of an object.
func inputRows(object *jsonschema.Schema) (rows [][]string) {
	for _, name := range fieldNames(object) {
		field := object.Properties[name]
		kind := typeOf(field)
		if slices.Contains(object.Required, name) {
			kind += ", required"
		}
		rows = append(rows, []string{code(name), kind, prose(field.Description)})
	}
	return rows
}

// typeOf says in a few words what a field may hold.
func typeOf(field *jsonschema.Schema) string {
	var choices []string
	for _, choice := range field.Enum {
		if choice != nil {
			choices = append(choices, code(fmt.Sprint(choice)))
		}
	}
	kind := field.Type
	if len(field.Types) > 0 {
		kind = field.Types[len(field.Types)-1] // The other is null.
	}
	switch {
	case len(choices) > 0:
		kind = strings.Join(choices, " or ")
	case field.Items != nil:
		kind = "list of " + typeOf(field.Items) + "s"
	case kind == "object" && field.Properties == nil && field.AdditionalProperties != nil && field.AdditionalProperties.Not == nil:
		kind = typeOf(field.AdditionalProperties) + "s by name"
	}
	switch most := cmp.Or(field.MaxItems, field.MaxProperties); {
	case most != nil:
		kind += fmt.Sprintf(", up to %d", *most)
	case field.MaxLength != nil:
		kind += fmt.Sprintf(" of up to %d characters", *field.MaxLength)
	case field.Minimum != nil && field.Maximum != nil:
		kind += fmt.Sprintf(" from %.0f to %.0f", *field.Minimum, *field.Maximum)
	}
	return cmp.Or(kind, "value")
}
