// Package bridge connects an editor, on standard streams, to a remote agent that speaks the Agent Client Protocol
// over WebSocket or Streamable HTTP. Messages pass byte for byte, except as rewrite.go describes.
package bridge

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/ghosty/ghosty/internal/acp/wire"
)

// config is everything that the command line and the environment decide.
type config struct {
	endpoint endpoint
	cwd      string
	share    sharing
	tls      *tls.Config

	pingInterval time.Duration
	wakeLimit    time.Duration // for a sleeping host to answer
	missingLimit time.Duration // for a 404 to pass: hosts give one while they wake, which takes up to 15 s
	hangUpLimit  time.Duration // for a server that hangs up on the handshake, which is more often a refusal
	refusedLimit time.Duration // for a server to listen again after a link drops
	drainLimit   time.Duration // for replies still owed once the editor has closed its input
	quietLimit   time.Duration // for the agent to send anything at all in that time
}

// sharing is what of this computer the remote agent may use.
type sharing struct {
	fs, terminal, mcp bool
}

// configure reads the settings, and teaches reporter the secrets among them.
func configure(address string, getenv func(string) string, reporter *reporter) (config, error) {
	setting := func(name string) string { return strings.TrimSpace(getenv("GHOSTY_ACP_" + name)) }
	c := config{
		cwd:          cmp.Or(setting("CWD"), "/root"),
		pingInterval: wire.PingInterval,
		wakeLimit:    60 * time.Second,
		missingLimit: 20 * time.Second,
		hangUpLimit:  3 * time.Second,
		refusedLimit: 30 * time.Second,
		drainLimit:   20 * time.Second,
		quietLimit:   8 * time.Second,
	}

	target, err := parseAddress(address)
	if err != nil {
		return c, err
	}
	spelledInURL, inURL := takeToken(target)
	c.endpoint = endpoint{url: target, token: inURL, spelled: spelledInURL}
	if token := setting("TOKEN"); token != "" {
		c.endpoint.token, c.endpoint.spelled = token, escapeToken(token)
	}
	if c.endpoint.token == "" {
		c.endpoint.token = savedSignIn(target, getenv)
		c.endpoint.spelled, c.endpoint.fromSignIn = escapeToken(c.endpoint.token), c.endpoint.token != ""
	}
	reporter.hide(c.endpoint.token, inURL, spelledInURL)
	if strings.ContainsFunc(c.endpoint.token, unicode.IsControl) {
		return c, badToken.with()
	}
	if c.endpoint.token != "" && !c.endpoint.isEncrypted() && !isLoopback(target.Hostname()) && setting("INSECURE") != "1" {
		return c, plainToken.with(target.Host)
	}

	switch mode := strings.ToLower(setting("AUTH")); mode {
	case "", "both":
		c.endpoint.inHeader, c.endpoint.inQuery = true, true
	case "header":
		c.endpoint.inHeader = true
	case "query":
		c.endpoint.inQuery = true
	default:
		return c, badSetting.with("GHOSTY_ACP_AUTH", "both, header, query")
	}
	if c.endpoint.fromSignIn {
		// It opens far more than one agent, so it stays out of addresses, which proxies log.
		c.endpoint.inHeader, c.endpoint.inQuery = true, false
	}
	if c.share, err = parseSharing(setting("SHARE")); err != nil {
		return c, err
	}
	c.tls, err = trust(setting("CA"))
	return c, err
}

func parseSharing(list string) (share sharing, err error) {
	for name := range strings.FieldsSeq(strings.ToLower(strings.ReplaceAll(list, ",", " "))) {
		switch name {
		case "fs":
			share.fs = true
		case "terminal":
			share.terminal = true
		case "mcp":
			share.mcp = true
		case "all":
			share = sharing{fs: true, terminal: true, mcp: true}
		case "none":
		default:
			return share, badSetting.with("GHOSTY_ACP_SHARE", "fs, terminal, mcp, all, none")
		}
	}
	return share, nil
}

// trust adds the authorities in a PEM file, if one is named, to the system's.
func trust(file string) (*tls.Config, error) {
	if file == "" {
		return &tls.Config{}, nil
	}
	certificates, err := os.ReadFile(file)
	if err != nil {
		return nil, badAuthority.with(err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, badAuthority.with(err)
	}
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, badAuthority.with(file)
	}
	return &tls.Config{RootCAs: roots}, nil
}
