package mcp

import (
	"context"
	"encoding/json"
	"maps"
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

// operation makes a tool of one operation on an app. Its name, effect, description and arguments are the operation's own,
// and advice, which may be empty, adds to the description.
func operation[In, Out any](op api.Op[In, Out], advice string) tool {
	schema := schemaOf[In]()
	delete(schema.Properties, "app_id")
	maps.Copy(schema.Properties, schemaOf[appArgs]().Properties)
	schema.PropertyOrder = nil
	does := map[api.Effect]effect{api.Read: reads, api.Write: adds, api.Destructive: replaces}[op.Effect]
	return tool{
		declaration: declare(op.Name, does, strings.TrimSpace(op.Summary+" "+advice), schema),
		run: func(ctx context.Context, env workflow.Env, arguments json.RawMessage) (any, error) {
			var in In
			if err := decode(arguments, schema, &env, &in, &appArgs{}); err != nil {
				return nil, err
			}
			return workflow.Call(ctx, env, op, in)
		},
	}
}

// define makes a tool of a flow. Out is the result, cut to size if need be.
func define[In, Out any](name string, does effect, description string, flow func(context.Context, workflow.Env, In) (Out, error)) tool {
	schema := schemaOf[In]()
	return tool{
		declaration: declare(name, does, description, schema),
		run: func(ctx context.Context, env workflow.Env, arguments json.RawMessage) (any, error) {
			var in In
			if err := decode(arguments, schema, &env, &in); err != nil {
				return nil, err
			}
			return flow(ctx, env, in)
		},
	}
}

func declare(name string, does effect, description string, schema *jsonschema.Schema) *sdk.Tool {
	hints := &sdk.ToolAnnotations{ReadOnlyHint: does == reads, IdempotentHint: does == reads, OpenWorldHint: new(does == callsApp)}
	if does != reads {
		hints.DestructiveHint = new(does != adds)
	}
	return &sdk.Tool{Name: name, Description: description, InputSchema: schema, Annotations: hints}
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
