package appconfig

import (
	"encoding/json"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// Schema describes the config to editors, and is the source of its reference. Parse stays the judge: it also checks
// what a schema cannot, and forgives letter case.
func Schema() (*jsonschema.Schema, error) {
	schema, err := jsonschema.For[Config](nil)
	if err != nil {
		return nil, err
	}
	schema.Schema, schema.Title = "https://json-schema.org/draft/2020-12/schema", FileName
	keys := schema.Properties
	keys["$schema"] = &jsonschema.Schema{Type: "string", Description: "Where an editor finds this file's schema. Ghosty ignores it."}
	schema.PropertyOrder = append(schema.PropertyOrder, "$schema")
	capability, routine := keys["capabilities"].AdditionalProperties, keys["routines"].Items

	for _, name := range []*jsonschema.Schema{keys["name"], keys["workspace"]} {
		name.Pattern, name.MaxLength = "^[a-z0-9]+(-[a-z0-9]+)*$", new(MaxName)
	}
	keys["description"].MaxLength, capability.Properties["description"].MaxLength = new(maxDescription), new(maxDescription)
	keys["access"].Enum = []any{string(AccessWorkspace), string(AccessInvited), string(AccessPublic)}
	keys["database"].Enum = []any{string(SQLite), string(Postgres)}
	capability.Properties["approval"].Enum = []any{string(ApprovalRequired), string(ApprovalOpen)}
	keys["replicas"].Minimum, keys["replicas"].Maximum = new(1.0), new(float64(maxReplicas))
	keys["memoryMB"].Minimum, keys["memoryMB"].Maximum = new(float64(minMemoryMB)), new(float64(maxMemoryMB))
	keys["publicPaths"].MaxItems, keys["routines"].MaxItems = new(maxEntries), new(maxEntries)
	keys["capabilities"].MaxProperties, keys["workers"].MaxProperties = new(maxEntries), new(MaxWorkers)

	// The defaults are whatever Parse gives a config that has only what is required.
	least, err := Parse([]byte(`{"name": "x", "capabilities": {"x": {"path": "/x"}}, "routines": [{"name": "x", "schedule": "@daily", "path": "/x"}]}`))
	if err != nil {
		return nil, err
	}
	describeOptional(capability, least.Capabilities["x"])
	least.Routines[0].Path = ""
	describeOptional(routine, least.Routines[0])
	routine.OneOf = []*jsonschema.Schema{{Required: []string{"path"}}, {Required: []string{"command"}}}
	least.Capabilities, least.Routines = nil, nil
	describeOptional(schema, least)
	return schema, nil
}

// describeOptional gives an object's optional keys their defaults, and lets them be null.
func describeOptional(object *jsonschema.Schema, defaults any) {
	var values map[string]json.RawMessage
	text, _ := json.Marshal(defaults) // The config's types always convert.
	json.Unmarshal(text, &values)
	for name, key := range object.Properties {
		if slices.Contains(object.Required, name) {
			continue
		}
		key.Default = values[name]
		if key.Type == "boolean" && key.Default == nil {
			key.Default = json.RawMessage("false")
		}
		if key.Type != "" {
			key.Type, key.Types = "", []string{"null", key.Type}
		}
		if key.Enum != nil {
			key.Enum = append(key.Enum, nil)
		}
	}
}
