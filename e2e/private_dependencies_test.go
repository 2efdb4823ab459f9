package e2e

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/e2e/harness"
)

func TestPrivateDependenciesInstallByFollowingTheDiagnosis(t *testing.T) {
	t.Parallel()
	if os.Getenv("GHOSTY_TEST_FLAGS") != "" {
		t.Skip("only a plain process can reach a registry on loopback")
	}
	const token = "token-5d1e9a7c33"
	source := t.TempDir()
	harness.Write(t, source, harness.Files{"package/package.json": `{"name": "greeter", "version": "1.0.0"}`, "package/index.js": `module.exports = "private"`})
	publish := exec.Command("sh", "-ec", `tar czf greeter.tgz package; cd package; git init -q; git add .
		git -c user.name=a -c user.email=a@example.com commit -qm first; git clone -q --bare . ../greeter.git; git -C ../greeter.git update-server-info`)
	publish.Dir = source
	if output, err := publish.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	serve := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch _, password, _ := r.BasicAuth(); {
		case password != token && r.Header.Get("Authorization") != "Bearer "+token:
			http.Error(w, `{"error": "sign in"}`, http.StatusUnauthorized)
		case r.URL.Path == "/greeter":
			fmt.Fprintf(w, `{"name": "greeter", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {"name": "greeter", "version": "1.0.0", "dist": {"tarball": "https://%s/greeter.tgz"}}}}`, r.Host)
		default:
			http.FileServer(http.Dir(source)).ServeHTTP(w, r)
		}
	})
	registry, repository := httptest.NewUnstartedServer(serve), httptest.NewServer(serve)
	registry.Config.ErrorLog = log.New(io.Discard, "", 0)
	registry.StartTLS()
	defer registry.Close()
	defer repository.Close()

	// The file is read at each build, so it can be filled in later.
	server, cafile := harness.NewComputer(t), filepath.Join(t.TempDir(), "ca.pem")
	server.Env = append(server.Env, "npm_config_cafile="+cafile, "NO_PROXY=127.0.0.1", "no_proxy=127.0.0.1")
	owner := server.Serve("quickstart", "--sandbox=false").Owner
	npmrc := "registry=" + registry.URL + "/\nfetch-retries=0\n"
	dir := owner.Folder("shop", harness.Files{
		"package.json": `{"dependencies": {"greeter": "1.0.0"}}`, ".npmrc": npmrc, "server.js": harness.NodeServer(`res.end(require("greeter"))`),
	})
	fails := func(says ...string) {
		t.Helper()
		failed := owner.Fails(api.CodeDeployFailed, dir, "deploy")
		for _, text := range says {
			failed.Has(t, "diagnosis", text)
		}
		if strings.Contains(failed.Stdout, "Correct the entry") || strings.Contains(failed.Stdout, token) {
			t.Errorf("got %s", failed)
		}
	}

	fails("does not trust the certificate", "cafile")
	harness.Check(t, os.WriteFile(cafile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: registry.Certificate().Raw}), 0o644))
	line := strings.TrimPrefix(registry.URL, "https:") + "/:_authToken=${NPM_TOKEN}"
	fails(line, "ghosty secrets set NPM_TOKEN --target build")
	harness.Write(t, dir, harness.Files{".npmrc": npmrc + line + "\n"})
	owner.PipeOK("an-expired-token", dir, "secrets", "set", "NPM_TOKEN")
	fails("may have expired")
	owner.PipeOK(token, dir, "secrets", "set", "NPM_TOKEN")
	harness.Serves(t, owner.OK(dir, "deploy").Get("url").String(), "private")

	harness.Write(t, dir, harness.Files{"package.json": `{"dependencies": {"greeter": "git+` + repository.URL + `/greeter.git"}}`})
	fails("Git could not sign in to 127.0.0.1", "ghosty secrets set GIT_CREDENTIALS --target build")
	owner.PipeOK(strings.Replace(repository.URL, "//", "//builder:"+token+"@", 1), dir, "secrets", "set", "GIT_CREDENTIALS")
	harness.Serves(t, owner.OK(dir, "deploy").Get("url").String(), "private")
}
