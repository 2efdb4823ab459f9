package mcp

import (
	"context"
	"encoding/json"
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

// operation makes a tool of one operation on an app. Its name, effect, description and arguments are the operation's own,
// and advice, which may be empty, adds to the description.
func operation[In, Out any](op api.Op[In, Out], advice string) tool {
	does := map[api.Effect]effect{api.Read: reads, api.Write: adds, api.Destructive: replaces}[op.Effect]
	return define(op.Name, does, strings.TrimSpace(op.Summary+" "+advice), call(op))
}

// define makes a tool of a flow. In is an operation's input from api, or embeds one, wherever there is one to take.
// Out is the result, cut to size if need be.
func define[In, Out any](name string, does effect, description string, run flow[In, Out]) tool {
	schema := schemaOf[In]()
	_, aboutApp := any(new(In)).(interface{ Ref() api.AppRef })
	if aboutApp {
		maps.Copy(schema.Properties, schemaOf[appArgs]().Properties)
	}
	return tool{
		declaration: declare(name, does, description, schema),
		run: func(ctx context.Context, env workflow.Env, arguments json.RawMessage) (any, error) {
			var in In
			inputs := []any{&in}
			if aboutApp {
				inputs = append(inputs, &appArgs{})
			}
			if err := decode(arguments, schema, &env, inputs...); err != nil {
				return nil, err
			}
			return run(ctx, env, in)
		},
	}.without("app_id", "limit", "max_bytes", "wait_seconds") // Ids, page sizes and waits are ours to choose.
}

// without leaves fields of the input out of a tool's arguments.
func (t tool) without(names ...string) tool {
	schema := t.declaration.InputSchema.(*jsonschema.Schema)
	for _, name := range names {
		delete(schema.Properties, name)
	}
	schema.Required = slices.DeleteFunc(schema.Required, func(name string) bool { return slices.Contains(names, name) })
	schema.PropertyOrder = slices.DeleteFunc(schema.PropertyOrder, func(name string) bool { return slices.Contains(names, name) || name == "app" })
	return t
}

type flow[In, Out any] = func(context.Context, workflow.Env, In) (Out, error)

// call is the flow that runs one operation.
func call[In, Out any](op api.Op[In, Out]) flow[In, Out] {
	return func(ctx context.Context, env workflow.Env, in In) (Out, error) {
		return workflow.Call(ctx, env, op, in)
	}
}

// method is the flow that runs a method of workflow.Env.
func method[In, Out any](run func(workflow.Env, context.Context, In) (Out, error)) flow[In, Out] {
	return func(ctx context.Context, env workflow.Env, in In) (Out, error) { return run(env, ctx, in) }
}

// callPaged is call for an operation that answers in pages, starting with one of the given size. Field picks where that goes.
func callPaged[In, Out any](op api.Op[In, Out], size int, field func(*In) *int) flow[In, Out] {
	return func(ctx context.Context, env workflow.Env, in In) (Out, error) {
		return paged(size, func(size int) (Out, error) {
			*field(&in) = size
			return workflow.Call(ctx, env, op, in)
		})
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
