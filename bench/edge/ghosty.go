package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"strings"

	"github.com/ghosty/ghosty/client"
)

// startGhosty deploys the app and the site to a quickstart, and signs in to both as a browser would.
func (s *stage) startGhosty() ([]target, error) {
	ghosty := s.path("bin/ghosty")
	server := s.command(".", ghosty, "quickstart", "--json", "--data", s.path("data"), "--listen", "127.0.0.1:0")
	output, err := server.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := s.serve(server); err != nil {
		return nil, err
	}
	var ready struct {
		Event, Error string
		SignInURL    string `json:"sign_in_url"`
		AppURL       string `json:"app_url"`
	}
	for events := json.NewDecoder(output); ready.Event != "ready"; {
		if err := events.Decode(&ready); err != nil {
			return nil, fmt.Errorf("read quickstart's output: %w %s", err, ready.Error)
		}
	}
	for _, app := range []string{"app", "site"} {
		if err := run(s.command(app, ghosty, "deploy")); err != nil {
			return nil, err
		}
	}

	browser := newBrowser()
	if _, err := open(browser, ready.SignInURL); err != nil {
		return nil, err
	}
	origin := func(app string) string {
		return strings.Replace(strings.TrimSuffix(ready.AppURL, "/"), "hello", app, 1)
	}
	targets := []target{
		{name: ghostyApp, server: server, url: origin("app") + "/"},
		{name: ghostySmall, server: server, url: origin("site") + "/small.css"},
		{name: ghostyLarge, server: server, url: origin("site") + "/large.js"},
	}
	for i := range targets {
		if targets[i].cookie, err = open(browser, targets[i].url); err != nil {
			return nil, err
		}
	}
	return targets, nil
}

func newBrowser() *http.Client {
	jar, _ := cookiejar.New(nil)
	return &http.Client{Jar: jar, Transport: client.HTTP().Transport}
}

// open visits a page, and returns the cookies that the browser sent for it in the end.
func open(browser *http.Client, page string) (string, error) {
	request, err := http.NewRequest(http.MethodGet, page, nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("Accept", "text/html")
	answer, err := browser.Do(request)
	if err != nil {
		return "", err
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK || answer.Request.URL.Host != request.URL.Host {
		return "", fmt.Errorf("open %s: %s at %s", page, answer.Status, answer.Request.URL)
	}
	return answer.Request.Header.Get("Cookie"), nil
}
