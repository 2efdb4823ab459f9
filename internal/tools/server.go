package tools

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/remote"
)

// Caller is the assistant that makes one call.
type Caller struct {
	// Assistant is its usual name, and proves nothing.
	Assistant string
	Progress  remote.Progress
	// WaitUntil is when a flow must stop waiting, for the answer to reach it in time.
	WaitUntil time.Time
}

// Transport is what differs between stdio and HTTP.
type Transport struct {
	Instructions string
	Tools        []Tool
	// Open returns the Env of one call.
	Open func(context.Context, Caller, Place) (Env, error)
	// Result makes the result object of a call, in words that suit the transport.
	Result func(out any, err error) json.RawMessage
	// Assistant, if set, names whom a result is sized for when the call does not say, as most do not without a session.
	Assistant func(context.Context) string
	// Life, if set, ends when the assistant goes away.
	Life context.Context
	// Wait is how long a tool waits for a deploy. By default it is a little under what the client allows a call.
	Wait time.Duration
}

// NewServer returns an MCP server of a transport's tools.
func NewServer(transport Transport) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "ghosty", Title: "Ghosty", Version: api.Version}, &sdk.ServerOptions{
		Instructions: transport.Instructions,
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
	})
	// Adding every tool takes a quarter of a start, since the SDK encodes and decodes each schema. So a tool is added
	// at its first call, and the list is our own.
	var listed []*sdk.Tool
	add := map[string]func(){}
	for _, tool := range transport.Tools {
		listed = append(listed, tool.declaration)
		add[tool.declaration.Name] = sync.OnceFunc(func() { server.AddTool(tool.declaration, transport.handler(tool)) })
	}
	slices.SortFunc(listed, func(a, b *sdk.Tool) int { return strings.Compare(a.Name, b.Name) })
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			if call, ok := request.(*sdk.CallToolRequest); ok && add[call.Params.Name] != nil {
				add[call.Params.Name]()
			}
			result, err := next(ctx, method, request)
			if list, ok := result.(*sdk.ListToolsResult); ok && err == nil {
				list.Tools = listed
			}
			return result, err
		}
	})
	return server
}

func (s Transport) handler(t Tool) sdk.ToolHandler {
	return func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		if s.Life != nil && !t.declaration.Annotations.ReadOnlyHint {
			// An assistant that goes away has cancelled: no later step starts.
			defer context.AfterFunc(s.Life, cancel)()
		}
		var caller Caller
		if client := request.ClientInfo(); client != nil {
			caller.Assistant = remote.AssistantCalled(client.Name)
		}
		sizedFor := caller.Assistant
		if sizedFor == "" && s.Assistant != nil {
			sizedFor = s.Assistant(ctx)
		}
		ctx = context.WithValue(ctx, limitsKey{}, limitsFor(sizedFor))
		caller.WaitUntil = time.Now().Add(s.wait(caller.Assistant))
		if token := request.Params.GetProgressToken(); token != nil {
			progress := startProgress(ctx, request.Session, token)
			defer progress.stop()
			caller.Progress = progress.report
		}

		out, err := t.run(ctx, func(place Place) (Env, error) { return s.Open(ctx, caller, place) }, request.Params.Arguments)
		if t.bounded && err == nil {
			return resultOf(s.Result(out, nil), false), nil
		}
		result := limitsOf(ctx).fit(s.Result(out, err), err != nil)
		if shown, ok := out.(pictured); ok && shown.picture() != nil {
			result.Content = append(result.Content, &sdk.ImageContent{Data: shown.picture(), MIMEType: "image/jpeg"})
		}
		return result, nil
	}
}

// wait is how long a call from an assistant may wait for a deploy.
func (s Transport) wait(assistant string) time.Duration {
	switch {
	case s.Wait > 0:
		return s.Wait
	case assistant == "Codex":
		return 280 * time.Second // It allows a call 300 s, where others allow 60.
	default:
		return 50 * time.Second
	}
}
