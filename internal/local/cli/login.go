package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/local/workflow"
	"github.com/ghosty/ghosty/internal/remote"
	"github.com/ghosty/ghosty/internal/terminal"
)

// loginResult is a finished sign-in or, after --no-wait, a request that waits.
type loginResult struct {
	*workflow.SignedIn
	*workflow.SignInRequest
	Pending bool `json:"pending,omitempty"`
}

func loginCommand(term *terminal.Terminal) *cobra.Command {
	var inBrowser, noWait bool
	login := func(ctx context.Context, env workflow.Env) (loginResult, error) {
		invite := func(request workflow.SignInRequest, ending string) {
			text := fmt.Sprintf("To sign in, open %s and approve %q (code %s).", request.URL, env.Computer().Name, request.UserCode)
			term.Event("device_code", request, text+ending)
		}
		switch {
		case inBrowser:
			who, err := env.LoginInBrowser(ctx, func(request workflow.SignInRequest) {
				term.Event("browser", request, fmt.Sprintf("To sign in, open %s in a browser on this computer. Waiting…", request.URL))
				go openInBrowser(request.URL)
			})
			return loginResult{SignedIn: &who}, err
		case noWait:
			request, err := env.StartSignIn(ctx)
			if err == nil {
				invite(request, "")
			}
			return loginResult{SignInRequest: &request, Pending: true}, err
		default:
			who, err := env.Login(ctx, func(request workflow.SignInRequest) { invite(request, " Waiting…") })
			return loginResult{SignedIn: &who}, err
		}
	}

	cmd := command[loginResult]{
		Use: "login", Short: "Sign this computer in, with a link and a code", Scope: onWorkspace,
		Long: `Sign this computer in. It prints a link and a code, and finishes once you approve them in the console.

The server is the first of: --server, GHOSTY_SERVER, this app folder's, the one ghosty was installed from, the last one used.`,
		Example: `  ghosty login --server https://apps.example.com
  ghosty login --company finance
  ghosty login --no-wait`,
		Flags: func(flags *pflag.FlagSet) {
			flags.BoolVar(&inBrowser, "browser", false, "sign in through a browser on this computer, with no code")
			flags.BoolVar(&noWait, "no-wait", false, "print the link and exit: the next command after the approval finishes the sign-in")
		},
		Run: func(ctx context.Context, env workflow.Env, _ []string) (loginResult, error) {
			result, err := login(ctx, env)
			if api.CodeOf(err) != workflow.CodeNoServer || !term.CanPrompt() {
				return result, err
			}
			if env.Server, err = term.Ask(ctx, "What is the address of your team's Ghosty console?"); err != nil {
				return result, err
			}
			return login(ctx, env)
		},
		Show: func(result loginResult) {
			if result.Pending {
				advise(term, "Once it is approved, the next command finishes the sign-in: try `ghosty whoami`.")
			} else {
				term.Printf("Signed in to %s as %s.", terminal.OneLine(result.Workspace), terminal.OneLine(result.Email))
			}
		},
	}.build(term)
	cmd.MarkFlagsMutuallyExclusive("browser", "no-wait")
	return cmd
}

// openInBrowser is a convenience, since the link is printed too. The link is the server's, so nothing but a web page is opened.
func openInBrowser(link string) {
	if strings.HasPrefix(link, "https://") || strings.HasPrefix(link, "http://") {
		browser.Stdout, browser.Stderr = io.Discard, io.Discard
		browser.OpenURL(link)
	}
}

func logoutCommand(term *terminal.Terminal) *cobra.Command {
	return command[workflow.SignedOut]{
		Use: "logout", Short: "Sign this computer out, of every workspace unless you name one", Scope: onWorkspace,
		Example: "  ghosty logout\n  ghosty logout --company finance",
		Run:     flow(workflow.Env.Logout),
		Show: func(result workflow.SignedOut) {
			list(term, result.SignedOut, "This computer was not signed in.", nil, func(who workflow.SignedIn) []string {
				return []string{fmt.Sprintf("Signed out of %s on %s.", who.Workspace, who.Server)}
			})
			advise(term, result.Note)
		},
	}.build(term)
}

func whoamiCommand(term *terminal.Terminal) *cobra.Command {
	return command[remote.Identity]{
		Use: "whoami", Short: "Show who is signed in and which apps they own", Scope: onWorkspace,
		Example: "  ghosty whoami",
		Run:     flow(workflow.Env.Whoami),
		Show: func(who remote.Identity) {
			term.Table(nil, [][]string{
				{"Email", who.Email},
				{"Workspace", fmt.Sprintf("%s (%s)", who.Workspace, who.Role)},
				{"Server", who.Server},
				{"Your apps", cmp.Or(strings.Join(who.Apps, ", "), "none yet")},
			})
		},
	}.build(term)
}
