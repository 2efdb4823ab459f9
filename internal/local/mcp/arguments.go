package mcp

import (
	"encoding/json"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// asDeclared rewrites the arguments that stray from a tool's flat schema but can mean only one thing: app and dir for a
// tool that has no use for them, a list of targets, and a body that is JSON itself. It leaves the rest to be refused.
func asDeclared(arguments json.RawMessage, schema *jsonschema.Schema) json.RawMessage {
	var given map[string]json.RawMessage
	if json.Unmarshal(arguments, &given) != nil {
		return arguments
	}
	for _, name := range []string{"app", "dir"} {
		if schema.Properties[name] == nil {
			delete(given, name)
		}
	}
	var targets []string
	if json.Unmarshal(given["target"], &targets) == nil {
		given["target"], _ = json.Marshal(strings.Join(targets, ","))
	}
	if body := string(given["body"]); strings.HasPrefix(body, "{") || strings.HasPrefix(body, "[") {
		given["body"], _ = json.Marshal(body)
	}
	rewritten, _ := json.Marshal(given) // What was just decoded encodes.
	return rewritten
}
