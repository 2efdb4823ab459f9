package httpapi

import (
	"fmt"
	"net/http"
	"reflect"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

type object = map[string]any

var document = sync.OnceValues(describeAPI)

func serveOpenAPI(w http.ResponseWriter, r *http.Request) {
	description, err := document()
	if failure := ops.Public(r.Context(), "openapi", err); failure != nil {
		writeJSON(w, failure.Code.Status(), failureBody{Error: failure})
		return
	}
	writeJSON(w, http.StatusOK, description)
}

func describeAPI() (object, error) {
	paths := object{}
	for _, spec := range api.Operations() {
		if spec.ConsoleOnly {
			continue
		}
		operation, err := describeOperation(spec)
		if err != nil {
			return nil, fmt.Errorf("describe %s: %w", spec.Name, err)
		}
		paths[api.Prefix+spec.Name] = object{"post": operation}
	}
	failure, err := schemaOf(reflect.TypeFor[failureBody]())
	if err != nil {
		return nil, err
	}
	return object{
		"openapi":  "3.1.0",
		"info":     object{"title": "Ghosty", "version": api.Version},
		"paths":    paths,
		"security": []object{{"token": []string{}}},
		"components": object{
			"securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}},
			"responses": object{"Failure": object{
				"description": "What went wrong, and what to do next.",
				"content":     object{"application/json": object{"schema": failure}},
			}},
		},
	}, nil
}

func describeOperation(spec *api.Spec) (object, error) {
	in, err := schemaOf(spec.In)
	if err != nil {
		return nil, err
	}
	out, err := schemaOf(spec.Out)
	if err != nil {
		return nil, err
	}

	request := object{"application/json": object{"schema": in}}
	if _, ok := reflect.New(spec.In).Interface().(interface{ Stream() *api.Upload }); ok {
		parts := object{"input": in, "content": object{"contentMediaType": "application/octet-stream"}}
		request["multipart/form-data"] = object{"schema": object{"type": "object", "properties": parts}}
	}
	response := object{"application/json": object{"schema": out}}
	if spec.Out == reflect.TypeFor[api.Download]() {
		response = object{"application/octet-stream": object{}}
	}

	operation := object{
		"operationId":  spec.Name,
		"summary":      spec.Summary,
		"x-permission": spec.Needs,
		"x-effect":     spec.Effect,
		"requestBody":  object{"content": request},
		"responses": object{
			"200":     object{"description": "Done.", "content": response},
			"default": object{"$ref": "#/components/responses/Failure"},
		},
	}
	if spec.Needs == api.Anyone {
		operation["security"] = []object{}
	}
	return operation, nil
}

func schemaOf(t reflect.Type) (*jsonschema.Schema, error) {
	return jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[[]byte](): {Type: "string", ContentEncoding: "base64"},
	}})
}
