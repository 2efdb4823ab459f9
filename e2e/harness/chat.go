package harness

import (
	"context"
	"net/http"
	"net/url"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
)

// ChatCallback is where a test's chat assistant says that it waits. Nothing is ever sent there.
const ChatCallback = "https://chat.example/callback"

// Chat is the official MCP client at /mcp, approved by a person for the workspace demo.
func (p *Platform) Chat(email string) *Assistant {
	p.t.Helper()
	return p.ConnectChat(ChatCallback, func(link string) string { return p.Approve(email, link) })
}

// ConnectChat gives the official MCP client nothing but the address. Approve turns the link that it opens into the
// address that the person's browser is sent back to.
func (p *Platform) ConnectChat(callback string, approve func(link string) string) *Assistant {
	p.t.Helper()
	signIn, err := auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{
			Metadata: &oauthex.ClientRegistrationMetadata{ClientName: "Test Chat", RedirectURIs: []string{callback}},
		},
		AuthorizationCodeFetcher: func(_ context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			back, err := url.Parse(approve(args.URL))
			if err != nil {
				return nil, err
			}
			return &auth.AuthorizationResult{Code: back.Query().Get("code"), State: back.Query().Get("state"), Iss: back.Query().Get("iss")}, nil
		},
		Client: client.HTTP(),
	})
	Check(p.t, err)
	a := &Assistant{t: p.t, chat: true}
	transport := &mcp.StreamableClientTransport{Endpoint: p.Console + api.MCPPath, HTTPClient: client.HTTP(), OAuthHandler: signIn}
	a.Session, err = mcp.NewClient(&mcp.Implementation{Name: "chat", Version: "1"}, nil).Connect(p.t.Context(), transport, nil)
	Check(p.t, err)
	p.t.Cleanup(func() { a.Session.Close() })
	return a
}

// Approve opens an assistant's link as a person, approves it for the workspace demo, and returns where that leads.
// It does not go there.
func (p *Platform) Approve(email, link string) (back string) {
	p.t.Helper()
	visitor := p.Visitor(email)
	page, err := visitor.Get(link)
	Check(p.t, err)
	page.Body.Close()
	workspace, err := p.Store().WorkspaceByName(p.t.Context(), "demo")
	Check(p.t, err)
	visitor.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	answer, err := visitor.PostForm(page.Request.URL.String(), url.Values{"do": {"approve"}, "workspace": {workspace.ID}})
	Check(p.t, err)
	answer.Body.Close()
	if back = answer.Header.Get("Location"); back == "" {
		p.t.Fatalf("approving %s: the page answered %d, and its form %d", link, page.StatusCode, answer.StatusCode)
	}
	return back
}

// Ship deploys an app's draft, and waits however long that takes. The result may be a failure.
func (a *Assistant) Ship(tool string, args Args) Result {
	a.t.Helper()
	result := a.Call(tool, args)
	for result.Get("ok").Bool() && !api.DeployStatus(result.Get("status").String()).Ended() {
		result = a.Call("wait_for_deploy", Args{"app": args["app"], "deploy_id": result.Get("deploy_id").String()})
	}
	return result
}
