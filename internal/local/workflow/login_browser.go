package workflow

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"golang.org/x/oauth2"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
)

// LoginInBrowser signs in through a browser on this computer, by a loopback redirect with PKCE (RFC 8252).
// It passes the page to open to show, and waits for the browser to come back.
func (e Env) LoginInBrowser(ctx context.Context, show func(SignInRequest)) (SignedIn, error) {
	server, workspace, err := e.signInPlace()
	if err != nil {
		return SignedIn{}, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return SignedIn{}, fmt.Errorf("listen for the browser: %w", err)
	}
	defer listener.Close()

	stranger, state, verifier := &client.Client{Server: server}, rand.Text(), oauth2.GenerateVerifier()
	started, err := client.Call(ctx, stranger, api.StartBrowserSignIn, api.StartBrowserSignInInput{
		StartSignInInput: api.StartSignInInput{Computer: e.Computer(), Workspace: workspace},
		RedirectURI:      "http://" + listener.Addr().String() + "/callback",
		State:            state,
		CodeChallenge:    oauth2.S256ChallengeFromVerifier(verifier),
	})
	if err != nil {
		return SignedIn{}, err
	}
	show(SignInRequest{URL: started.URL, ExpiresIn: started.ExpiresIn})

	code, err := awaitBrowser(ctx, listener, state, time.Duration(started.ExpiresIn)*time.Second)
	if err != nil {
		return SignedIn{}, err
	}
	grant, err := client.Call(ctx, stranger, api.FinishBrowserSignIn, api.FinishBrowserSignInInput{Code: code, CodeVerifier: verifier})
	if err != nil {
		return SignedIn{}, err
	}
	return keep(ctx, server, grant)
}

// awaitBrowser returns the code that the browser brings back. A visit without the right state changes nothing.
func awaitBrowser(ctx context.Context, listener net.Listener, state string, life time.Duration) (string, error) {
	codes := make(chan string, 1)
	callback := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.FormValue("state")), []byte(state)) != 1 {
			http.Error(w, "This is not the sign-in that is waiting.", http.StatusBadRequest)
			return
		}
		code, headline := r.FormValue("code"), "Done — go back to your assistant"
		if code == "" {
			headline = "Denied — nothing was connected"
		}
		page := fmt.Sprintf(callbackPage, headline)
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Length", fmt.Sprint(len(page)))
		io.WriteString(w, page)
		http.NewResponseController(w).Flush() // The listener closes as soon as the code is taken.
		select {
		case codes <- code:
		default:
		}
	})}
	go callback.Serve(listener)
	defer callback.Close()

	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case <-time.After(life):
		return "", api.Errorf(api.CodeSignInExpired, "This request expired.").Then("Run `ghosty login --browser` again.")
	case code := <-codes:
		if code == "" {
			return "", api.Errorf(api.CodeSignInDenied, "The sign-in was denied, and nothing was connected.").Then("If that was a mistake, run `ghosty login --browser` again.")
		}
		return code, nil
	}
}

const callbackPage = `<!doctype html>
<html lang="en"><meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark"><title>Ghosty</title>
<body style="font-family: system-ui, sans-serif; text-align: center; margin-top: 30vh"><h1>%s</h1><p>You can close this tab.</p>
`
