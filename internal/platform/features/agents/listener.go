package agents

import (
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

// placeholder is the token that a box holds. It is worth nothing outside the box.
const placeholder = "added-by-the-platform"

// connectToPlatform signs a box's `ghosty` in, and returns the token behind that, or "" for an agent with no app.
func (s *Service) connectToPlatform(l *launch) (string, error) {
	if l.agent.AppID == "" {
		return "", nil
	}
	opened, err := s.Vault.Open(l.agent.SealedBoxToken, tokenBinding(l.agent.ID))
	if err != nil {
		return "", fmt.Errorf("open box's token: %w", err)
	}
	token := string(opened)
	signIn := func(server, token string) []string {
		l.signIn = map[string]string{"GHOSTY_SERVER": server, "GHOSTY_TOKEN": token}
		return runner.Variables(l.signIn)
	}
	if !s.Isolated {
		// With no network of its own, a listener would sign in every program on the machine.
		l.env = append(l.env, signIn(s.Names.Console(), token)...)
		return token, nil
	}
	l.services = []runner.Service{{
		Env:   func(address string) []string { return signIn("http://"+address, placeholder) },
		Serve: func(listener net.Listener) { s.serveBox(listener, token) },
	}}
	return token, nil
}

// serveBox answers as the console's host does, but to no credential other than the box's.
func (s *Service) serveBox(listener net.Listener, token string) {
	server := &http.Server{ReadHeaderTimeout: 20 * time.Second, IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10}
	defer server.Close()
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A page that the agent opens in a browser of its own can send requests here, but not with the placeholder.
		if _, password, _ := r.BasicAuth(); password == placeholder {
			r.SetBasicAuth("ghosty", token)
		} else if r.Header.Get("Authorization") == "Bearer "+placeholder {
			r.Header.Set("Authorization", "Bearer "+token)
		} else {
			r.Header.Del("Authorization")
		}
		r.Header.Del("Cookie")
		r.Header.Del(api.HeaderAssistant) // The record names the agent, whatever it calls itself.
		s.Platform.ServeHTTP(w, r)
	})
	server.Serve(listener) // It returns when the process ends.
}
