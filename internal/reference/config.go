package reference

import (
	"errors"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

const endOfPart = "<!-- End of the generated text. -->"

// Config returns the config's page with fresh tables of keys between its two markers. The rest is written by hand.
func Config(text string, schema *jsonschema.Schema) (string, error) {
	before, rest, _ := strings.Cut(text, notice)
	_, after, found := strings.Cut(rest, endOfPart)
	if !found {
		return "", errors.New("the config's page has lost the comments around its generated text")
	}
	p := &page{[]string{before + notice}}
	p.keys(schema)
	p.add("### Capabilities")
	p.keys(schema.Properties["capabilities"].AdditionalProperties)
	p.add("### Routines")
	p.keys(schema.Properties["routines"].Items)
	p.add("%s", endOfPart+strings.TrimSuffix(after, "\n"))
	return p.String(), nil
}

func (p *page) keys(object *jsonschema.Schema) {
	rows := inputRows(object)
	for i, name := range fieldNames(object) {
		standard := ""
		if value := object.Properties[name].Default; value != nil {
			standard = code(strings.Trim(string(value), `"`))
		}
		rows[i] = slices.Insert(rows[i], 2, standard)
	}
	p.table(rows, "Key", "Type", "Default", "Meaning")
}
