package appconfig

import (
	"encoding/json"
	"testing"
)

func TestTheSchemaAgreesWithTheParser(t *testing.T) {
	schema, err := Schema()
	if err != nil {
		t.Fatal(err)
	}
	validator, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for text, good := range map[string]bool{
		`{"name": "x"}`: true,
		`{"name": "a-1", "$schema": "s.json", "access": "public", "database": "sqlite", "memoryMB": 16, "env": {"A": "b"}}`: true,
		`{"name": "x", "access": null, "replicas": null, "capabilities": null, "secrets": null}`:                            true,
		`{"name": "x", "capabilities": {"totals": {"path": "/t", "approval": "open"}}}`:                                     true,
		`{"name": "x", "routines": [{"name": "r", "schedule": "@daily", "path": "/r"}]}`:                                    true,

		`{}`:                                                       false,
		`{"name": "a--b"}`:                                         false,
		`{"name": "x", "databse": "sqlite"}`:                       false,
		`{"name": "x", "database": "mysql"}`:                       false,
		`{"name": "x", "memoryMB": 15}`:                            false,
		`{"name": "x", "replicas": 101}`:                           false,
		`{"name": "x", "capabilities": {"totals": {}}}`:            false,
		`{"name": "x", "routines": [{"name": "r", "path": "/r"}]}`: false,
	} {
		var document any
		if err := json.Unmarshal([]byte(text), &document); err != nil {
			t.Fatal(err)
		}
		_, parsed := Parse([]byte(text))
		if validated := validator.Validate(document); (parsed == nil) != good || (validated == nil) != good {
			t.Errorf("%s\nthe parser says %v\nthe schema says %v", text, parsed, validated)
		}
	}
}
