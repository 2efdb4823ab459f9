package bridge

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheSavedSignInGoesOnlyToItsOwnServerAndOnlyAsAHeader(t *testing.T) {
	home := t.TempDir()
	os.Mkdir(filepath.Join(home, ".ghosty"), 0o700)
	profiles := `{"profiles":[
		{"server":"https://apps.example.com","workspace":"sales","token":"for-sales"},
		{"server":"https://apps.example.com","workspace":"acme","token":"for-acme"},
		{"server":"http://localhost:7700","workspace":"demo","token":"for-demo"}]}`
	if err := os.WriteFile(filepath.Join(home, ".ghosty", "profiles.json"), []byte(profiles), 0o600); err != nil {
		t.Fatal(err)
	}
	const path = "/w/acme/agents/coder/acp"
	for address, want := range map[string]string{
		"wss://apps.example.com" + path:                 "Bearer for-acme",
		"wss://APPS.example.com:443" + path:             "Bearer for-acme",
		"ws://localhost:7700/w/demo/agents/coder/acp":   "Bearer for-demo",
		"ws://localhost:7701/w/demo/agents/coder/acp":   "",
		"ws://apps.example.com" + path:                  "",
		"wss://apps.example.com:8443" + path:            "",
		"wss://app.acme.apps.example.com" + path:        "",
		"wss://apps.example.com.example.net" + path:     "",
		"wss://apps.example.com/acp":                    "",
		"wss://apps.example.com/w/other/agents/one/acp": "",
	} {
		variables := env{"HOME": home, "USERPROFILE": home, "GHOSTY_ACP_AUTH": "query"}
		settings, err := configure(address, variables.get, newReporter(io.Discard, variables.get))
		if err != nil {
			t.Fatal(err)
		}
		if sent, header := settings.endpoint.request(); header.Get("Authorization") != want || strings.Contains(sent, "token") {
			t.Errorf("%s became %s with %q", address, sent, header.Get("Authorization"))
		}
	}
}
