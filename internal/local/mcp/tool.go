package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/local/workflow"
	"github.com/ghosty/ghosty/internal/terminal"
)

// effect is what a tool does. Assistants read it to decide when to ask the person first.
type effect int

const (
	reads effect = iota
	// adds changes things, and loses nothing.
	adds
	// replaces may overwrite or remove something.
	replaces
	// callsApp does whatever the app's own code does.
	callsApp
)

// tool is a declaration and the flow behind it.
type tool struct {
	declaration *sdk.Tool
	run         func(ctx context.Context, env workflow.Env, arguments json.RawMessage) (any, error)
}

// define makes a tool. In is a flat struct of strings, numbers and booleans, in which a field without omitempty is required.
// Out is the result, cut to size if need be.
func define[In, Out any](name string, does effect, description string, run func(context.Context, workflow.Env, In) (Out, error)) tool {
	schema, err := jsonschema.For[In](nil)
	if err != nil {
		panic(err)
	}
	// Some clients drop every tool on meeting a boolean schema, or an object without properties.
	schema.AdditionalProperties = nil
	if schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	hints := &sdk.ToolAnnotations{ReadOnlyHint: does == reads, IdempotentHint: does == reads, OpenWorldHint: new(does == callsApp)}
	if does != reads {
		hints.DestructiveHint = new(does != adds)
	}
	return tool{
		declaration: &sdk.Tool{Name: name, Description: description, InputSchema: schema, Annotations: hints},
		run: func(ctx context.Context, env workflow.Env, arguments json.RawMessage) (any, error) {
			var in In
			if err := decode(arguments, schema, &in); err != nil {
				return nil, err
			}
			if located, ok := any(in).(locator); ok {
				if err := located.locate(&env); err != nil {
					return nil, err
				}
			}
			return run(ctx, env, in)
		},
	}
}

// plainly is the flow of a tool that is one operation with no input but its app.
func plainly[Out any](op api.Op[api.AppRef, Out]) func(context.Context, workflow.Env, appArgs) (Out, error) {
	return func(ctx context.Context, env workflow.Env, _ appArgs) (Out, error) {
		return workflow.Call(ctx, env, op, api.AppRef{})
	}
}

// locator is an input that says where its flow acts.
type locator interface{ locate(*workflow.Env) error }

// dirArgs is embedded in the input of a tool about a workspace.
type dirArgs struct {
	Dir string `json:"dir,omitempty" jsonschema:"App folder. Default: the current one."`
}

func (a dirArgs) locate(env *workflow.Env) (err error) {
	env.Dir, err = env.Path(a.Dir)
	return err
}

// appArgs is embedded in the input of a tool about an app.
type appArgs struct {
	App string `json:"app,omitempty" jsonschema:"App name, if not the folder's."`
	dirArgs
}

func (a appArgs) locate(env *workflow.Env) error {
	env.App = a.App
	return a.dirArgs.locate(env)
}

// decode checks and reads a call's arguments. Unlike the SDK's own check, it never repeats them: one may be a secret.
func decode(arguments json.RawMessage, schema *jsonschema.Schema, in any) error {
	if len(arguments) == 0 {
		arguments = json.RawMessage("{}")
	}
	decoder := json.NewDecoder(bytes.NewReader(asDeclared(arguments, schema)))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(in)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		name := mismatch.Field[strings.LastIndex(mismatch.Field, ".")+1:]
		if property := schema.Properties[name]; property != nil {
			return api.Errorf(api.CodeInvalidInput, "The argument %s has the wrong type.", name).Then("Give it as a JSON %s.", property.Type)
		}
	}
	if err != nil {
		names := strings.Join(slices.Sorted(maps.Keys(schema.Properties)), ", ")
		return api.Errorf(api.CodeInvalidInput, "The call has an argument that this tool does not take.").Then("Give one object, with no keys but these: [%s].", names)
	}

	var given map[string]any
	json.Unmarshal(arguments, &given)
	for _, name := range schema.Required {
		// A missing confirmation is the server's to refuse, like a wrong one.
		if given[name] == nil && name != "confirm" {
			return api.Errorf(api.CodeInvalidInput, "The argument %s is missing.", name).Then("Give it a value and call again.")
		}
	}
	return nil
}

func (s *server) handler(t tool) sdk.ToolHandler {
	return func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		if !t.declaration.Annotations.ReadOnlyHint {
			// An assistant that goes away has cancelled: no later step starts.
			defer context.AfterFunc(s.life, cancel)()
		}
		env := workflow.Env{Dir: projectDir()}
		if client := request.ClientInfo(); client != nil {
			env.Assistant = workflow.AssistantCalled(client.Name)
		}
		env.WaitUntil = time.Now().Add(s.wait(env.Assistant))
		if token := request.Params.GetProgressToken(); token != nil {
			progress := startProgress(ctx, request.Session, token)
			defer progress.stop()
			env.Progress = progress.report
		}

		out, err := t.run(ctx, env, request.Params.Arguments)
		if err != nil {
			return fit(terminal.Failure(workflow.Explain(err)), true), nil
		}
		return fit(terminal.Success(out), false), nil
	}
}
