package connections

import (
	"bytes"
	"errors"
	"net"
	"net/netip"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/internal/platform/infra/runner/sandbox"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/redact"
)

func TestAnAnswerLosesItsCredentialAndNothingElse(t *testing.T) {
	twilio, _ := findPreset("twilio")
	const credential, file = "AC0123456789abcdef:the/auth-token", "\x1b[31m\x00\xff AC0123456789abcdef "
	var out bytes.Buffer
	w := redact.New(twilio.secretsIn(credential)).ExactWriter(&out)
	for _, b := range []byte(file + twilio.headerValue(credential) + ` the\/auth-token` + "\x1b") {
		w.Write([]byte{b})
	}
	w.Close()
	if want := file + "Basic [redacted] [redacted]\x1b"; out.String() != want {
		t.Errorf("got %q", &out)
	}
}

func TestTokensAreCountedHoweverAStreamIsSplit(t *testing.T) {
	const answer = `{"text":"\"promptTokenCount\": 999","usageMetadata":{"promptTokenCount": 120,"candidatesTokenCount":3}}` +
		`{"usageMetadata":{"promptTokenCount":120,"candidatesTokenCount":45,"thoughtsTokenCount":5}}`
	var counter tokenCounter
	for part := range strings.SplitSeq(answer, "") {
		counter.Write([]byte(part))
	}
	if use := counter.use(); use.InputTokens != 120 || use.OutputTokens != 50 {
		t.Errorf("got %+v", use)
	}
}

func TestTheServersOwnServiceStaysClosedToAnAllowedPrivateAddress(t *testing.T) {
	service, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer service.Close()
	s := &Service{Options: Options{Permits: func(address netip.Addr, _ bool) bool {
		return sandbox.PermitsPrivate([]netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}, address)
	}}}
	if _, err := s.dialer(true).Dial("tcp", service.Addr().String()); !errors.Is(err, errClosedAddress) {
		t.Errorf("got %v", err)
	}
}

func TestStoredCredentialsStayBoundToTheSameText(t *testing.T) {
	i := store.Integration{ID: "int-1"}
	i.Settings.V.Address = "https://vendor.example"
	if got := binding(i); got != "integration int-1 https://vendor.example" {
		t.Errorf("with %q, the credentials that a released version stored no longer open", got)
	}
}
