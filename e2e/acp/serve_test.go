package acp_test

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const hello = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":1}}` + "\n"

// ask pipes one request through the bridge, as a script would, and returns all it printed.
func ask(t *testing.T, variables []string, url string) string {
	t.Helper()
	bridge := command(t, variables, bridgeProgram, url)
	bridge.Stdin = strings.NewReader(hello)
	output, err := bridge.CombinedOutput()
	if err != nil {
		return fmt.Sprintf("%v: %s", err, output)
	}
	return string(output)
}

func TestServeMakesATokenAndKeepsAnyFromTheAgent(t *testing.T) {
	t.Parallel()
	agent := []string{"--", "sh", "-c", `read request; echo "{\"id\":1,\"result\":\"$GHOSTY_ACP_TOKEN\"}"; read more`}
	const want = `{"id":1,"result":""}` + "\n"

	made := serve(t, []string{"GHOSTY_ACP_TOKEN="}, agent...)
	if got := ask(t, []string{"GHOSTY_ACP_TOKEN=" + made.Token}, made.URL); got != want {
		t.Errorf("with the token it made: %s", got)
	}
	if got := ask(t, []string{"GHOSTY_ACP_TOKEN="}, made.URL); !strings.HasPrefix(got, "exit status 1") {
		t.Errorf("with no token: %s", got)
	}
	given := serve(t, nil, agent...)
	if got := ask(t, nil, given.URL); got != want || given.Token != "" {
		t.Errorf("with a given token: %s, and it printed %q", got, given.Token)
	}
}

func TestTheBridgeReachesATLSServerThroughAProxy(t *testing.T) {
	t.Parallel()
	var backend string
	tunnel := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		far, err := net.Dial("tcp", backend)
		if err != nil || r.Method != http.MethodConnect || r.Host != "example.com:443" {
			t.Errorf("the proxy got %s %s: %v", r.Method, r.Host, err)
			return
		}
		defer far.Close()
		near, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprint(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			defer near.Close()
			_, _ = io.Copy(near, far)
		}()
		_, _ = io.Copy(far, near)
	})
	plain, secure := httptest.NewServer(tunnel), httptest.NewTLSServer(tunnel)
	defer plain.Close()
	defer secure.Close()

	// The test certificate is valid for example.com, a name that only the proxy ever sees.
	key, err := x509.MarshalPKCS8PrivateKey(secure.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	certFile, keyFile := writePEM(t, "CERTIFICATE", secure.Certificate().Raw), writePEM(t, "PRIVATE KEY", key)
	url := serve(t, nil, "--tls-cert", certFile, "--tls-key", keyFile, "--", exampleAgent).URL
	backend = strings.TrimSuffix(strings.TrimPrefix(url, "wss://"), "/acp")

	for _, proxy := range []string{plain.URL, secure.URL} {
		variables := []string{"HTTPS_PROXY=" + proxy, "GHOSTY_ACP_CA=" + certFile}
		if got := ask(t, variables, "wss://example.com/acp"); !strings.Contains(got, `"loadSession":true`) {
			t.Errorf("through %s: %s", proxy, got)
		}
		if got := ask(t, variables, "https://example.com/acp"); !strings.Contains(got, "This agent speaks WebSocket") {
			t.Errorf("over HTTP through %s: %s", proxy, got)
		}
	}
}

func writePEM(t *testing.T, kind string, content []byte) string {
	file := filepath.Join(t.TempDir(), "file.pem")
	if err := os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}
