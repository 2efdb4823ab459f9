package api

// MCPPath is where a server serves the tools over Streamable HTTP. A chat assistant's token works nowhere else.
const MCPPath = "/mcp"

// AuthorizePath is OAuth's authorisation endpoint, a page of the console.
const AuthorizePath = "/oauth/authorize"

// AuthorizeInput is an OAuth authorisation request, with OAuth's names.
type AuthorizeInput struct {
	ResponseType        string `json:"response_type,omitempty"`
	ClientID            string `json:"client_id,omitempty"`
	RedirectURI         string `json:"redirect_uri,omitempty"`
	State               string `json:"state,omitempty"`
	CodeChallenge       string `json:"code_challenge,omitempty"`
	CodeChallengeMethod string `json:"code_challenge_method,omitempty"`
	Resource            string `json:"resource,omitempty"`
}

// ChatClient is a chat assistant that asks to connect. Its name is its own claim.
type ChatClient struct {
	Publisher string `json:"publisher,omitempty" jsonschema:"The host that serves its metadata document, if it has one."`
	ReturnsTo string `json:"returns_to" jsonschema:"The host, or the program's scheme, that gets the approval."`
	Local     bool   `json:"local,omitempty" jsonschema:"The approval goes to a program on the person's own computer."`
}

// TokenInput is an OAuth token request, with OAuth's names.
type TokenInput struct {
	GrantType    string `json:"grant_type,omitempty" jsonschema:"authorization_code or refresh_token."`
	ClientID     string `json:"client_id,omitempty"`
	Code         string `json:"code,omitempty"`
	CodeVerifier string `json:"code_verifier,omitempty"`
	RedirectURI  string `json:"redirect_uri,omitempty"`
	RefreshToken string `json:"refresh_token,omitempty"`
	Resource     string `json:"resource,omitempty"`
}

// Tokens is an OAuth token response.
type Tokens struct {
	AccessToken  string `json:"access_token"`
	TokenType    string `json:"token_type"`
	ExpiresIn    int    `json:"expires_in"`
	RefreshToken string `json:"refresh_token"`
}

const (
	// CodeWrongResource is a request for a token that would work somewhere other than this server's /mcp.
	CodeWrongResource Code = "WRONG_RESOURCE"
	// CodeUnsupportedGrant is a way of getting a token that the server does not offer.
	CodeUnsupportedGrant Code = "UNSUPPORTED_GRANT"
)

var (
	StartChatSignIn = define[AuthorizeInput, SignInCode](Spec{
		Name: "start_chat_sign_in", Summary: "Turn a chat assistant's OAuth request into a request to approve.", Needs: SignedIn, Effect: Read, ConsoleOnly: true,
	})
	CollectChatTokens = define[TokenInput, Tokens](Spec{
		Name: "collect_chat_tokens", Summary: "Spend an OAuth code or refresh token on new tokens for /mcp.", Needs: Anyone, Effect: Write,
	})
)
