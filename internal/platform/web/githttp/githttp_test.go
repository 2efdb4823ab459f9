package githttp_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/features/code"
	"github.com/ghosty/ghosty/internal/platform/infra/hosts"
	"github.com/ghosty/ghosty/internal/platform/infra/locks"
	"github.com/ghosty/ghosty/internal/platform/infra/repos"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
	"github.com/ghosty/ghosty/internal/platform/ops"
	"github.com/ghosty/ghosty/internal/platform/web/githttp"
)

type tokens map[string]ops.Caller

func (t tokens) Authenticate(_ context.Context, token string) (ops.Caller, error) {
	if caller, ok := t[token]; ok {
		return caller, nil
	}
	return ops.Caller{}, api.NotSignedIn()
}

// fixture is a served repository with one commit, and its owner's clone.
type fixture struct {
	*testing.T
	repos    *repos.Store
	appID    string
	server   *httptest.Server
	dir      string
	deployed chan string
}

func newFixture(t *testing.T) *fixture {
	db := storetest.SQLite(t)
	workspace := storetest.Workspace(t, db, "demo")
	callers := tokens{}
	for _, name := range []string{"owner", "member"} {
		person := storetest.Member(t, db, workspace, name+"@example.com", store.RoleMember)
		callers[name] = ops.Caller{Person: person, Via: ops.ViaDevice, WorkspaceID: workspace.ID}
	}
	callers["other-app"] = ops.Caller{Person: callers["owner"].Person, Via: ops.ViaAppToken, WorkspaceID: workspace.ID, AppID: "app-other"}
	f := &fixture{T: t, appID: storetest.App(t, db, workspace, "app", callers["owner"].Person).ID, dir: t.TempDir(), deployed: make(chan string, 10)}
	var err error
	f.repos, err = repos.Open(t.TempDir(), new(locks.Set))
	storetest.Check(t, err)
	t.Cleanup(f.repos.Close)
	registry := ops.NewRegistry(db)
	code.Bind(registry, f.repos, hosts.Names{}, nil)
	ops.Bind(registry, api.PushCode, f.push)
	f.server = httptest.NewServer(githttp.New(githttp.Options{Registry: registry, Tokens: callers, Repos: f.repos}))
	t.Cleanup(f.server.Close)

	f.git("clone", f.url("owner"), ".")
	f.git("symbolic-ref", "HEAD", repos.MainRef)
	f.commit("config", "1")
	f.git("push", "-u", "origin", "main")
	<-f.deployed
	return f
}

// push stands in for the deploys feature.
func (f *fixture) push(ctx context.Context, call *ops.Call, in api.PushInput) (out api.Pushed, err error) {
	push, err := f.repos.ReceivePush(ctx, call.App.ID, in.Updates, in.Content)
	if err != nil {
		return out, err
	}
	defer push.Close()
	if push.Files != nil {
		if _, err := fs.Stat(push.Files, "config"); err != nil {
			return out, api.Errorf(api.CodeConfigInvalid, "The config is missing.")
		}
	}
	commit, err := push.Commit(ctx)
	if commit != "" {
		f.deployed <- commit
		out.Message = "Deploying for " + call.Person.Email
	}
	return out, err
}

// save records a config as `ghosty deploy` would.
func (f *fixture) save(change repos.Change, config string) (_ repos.Commit, err error) {
	change.Tree, change.Pack, err = repos.Pack(fstest.MapFS{"config": {Data: []byte(config)}})
	storetest.Check(f, err)
	incoming, err := f.repos.Receive(f.Context(), f.appID, change)
	storetest.Check(f, err)
	defer incoming.Close()
	return incoming.Commit(f.Context())
}

func (f *fixture) url(token string) string {
	return strings.Replace(f.server.URL, "//", "//git:"+token+"@", 1) + api.GitPath(f.appID)
}

func (f *fixture) try(args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-C", f.dir, "-c", "user.name=Owner", "-c", "user.email=owner@example.com"}, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0"}
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (f *fixture) git(args ...string) string {
	f.Helper()
	out, err := f.try(args...)
	if err != nil {
		f.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return out
}

func (f *fixture) refused(saying string, args ...string) {
	f.Helper()
	if out, err := f.try(args...); err == nil || !strings.Contains(out, saying) {
		f.Errorf("git %v: %v\n%s", args, err, out)
	}
}

func (f *fixture) commit(name, content string) string {
	storetest.Check(f, os.WriteFile(filepath.Join(f.dir, name), []byte(content), 0o644))
	f.git("add", "-A")
	f.git("commit", "-m", "Change "+name)
	return f.git("rev-parse", "HEAD")
}

func (f *fixture) wantNothingDeployed(head string) {
	f.Helper()
	if got, _ := f.repos.Head(f.Context(), f.appID); got != head || len(f.deployed) > 0 {
		f.Errorf("main is at %s, want %s; %d deploys", got, head, len(f.deployed))
	}
}

func TestAPushToMainDeploysAndSaysSo(t *testing.T) {
	f := newFixture(t)
	// Past a megabyte git sends in chunks, and a later edit goes as a delta against what the server has.
	noise := make([]byte, 3<<20)
	rand.Read(noise)
	for _, content := range []string{string(noise), string(noise) + "more"} {
		commit := f.commit("large", content)
		if out := f.git("push"); !strings.Contains(out, "remote: Deploying for owner@example.com") || <-f.deployed != commit {
			t.Errorf("the push said %s", out)
		}
		files, err := f.repos.FS(f.appID, commit)
		storetest.Check(t, err)
		if stored, err := fs.ReadFile(files, "large"); string(stored) != content {
			t.Errorf("stored %d bytes, %v", len(stored), err)
		}
	}
}

func TestEveryProtocolClonesAndPullsButSeesNoPreview(t *testing.T) {
	f := newFixture(t)
	change := repos.Change{Source: api.Source{Base: f.git("rev-parse", "HEAD")}, AuthorEmail: "owner@example.com", Preview: "idea"}
	_, err := f.save(change, "2")
	storetest.Check(t, err)
	change.Preview = ""
	saved, err := f.save(change, "3")
	storetest.Check(t, err)
	if f.git("pull", "--ff-only"); f.git("rev-parse", "HEAD") != saved.ID || strings.Contains(f.git("ls-remote"), "idea") {
		t.Errorf("the server has %s", f.git("ls-remote"))
	}
	for version := range 3 {
		f.dir = t.TempDir()
		f.git("-c", fmt.Sprint("protocol.version=", version), "clone", "--depth=1", f.url("owner"), ".")
		f.commit("config", fmt.Sprint("shallow ", version))
		f.git("push")
	}
}

func TestMainCannotBeRewrittenOrDeleted(t *testing.T) {
	f := newFixture(t)
	head := f.commit("config", "2")
	f.git("push")
	<-f.deployed
	f.refused("cannot be rewritten", "push", "--force", "origin", "HEAD~:main")
	f.git("commit", "--amend", "-m", "Other")
	f.refused("cannot be rewritten", "push", "--force")
	f.refused("cannot be deleted", "push", "origin", ":main")
	for _, ref := range []string{"refs/heads/Main", "refs/heads/main/x", "refs/previews/idea", "refs/replace/" + head} {
		f.refused("cannot be pushed", "push", "origin", "HEAD:"+ref)
	}
	f.wantNothingDeployed(head)
}

func TestOtherBranchesAndTagsAreKeptAndDeployNothing(t *testing.T) {
	f := newFixture(t)
	head := f.git("rev-parse", "HEAD")
	f.git("switch", "-c", "idea")
	f.commit("config", "2")
	f.git("tag", "-a", "v1", "-m", "One")
	f.git("push", "origin", "idea", "v1", "idea:spare")
	f.git("commit", "--amend", "-m", "Other")
	f.git("push", "--force", "origin", "idea", ":spare")
	if refs := f.git("ls-remote", "origin"); !strings.Contains(refs, f.git("rev-parse", "HEAD")) || !strings.Contains(refs, "v1") || strings.Contains(refs, "spare") {
		t.Errorf("the server has %s", refs)
	}
	f.wantNothingDeployed(head)
}

func TestAPushMeetsTheChecksOfADeploy(t *testing.T) {
	f := newFixture(t)
	head := f.git("rev-parse", "HEAD")
	f.commit(".env", "KEY=1")
	f.git("rm", ".env")
	f.commit("config", "2")
	f.refused(`".env" cannot be part`, "push")
	f.refused(`".env" cannot be part`, "push", "origin", "HEAD:refs/heads/idea")
	f.git("reset", "--hard", head)
	f.git("rm", "config")
	f.commit("other", "")
	f.refused("The config is missing.", "push")
	f.wantNothingDeployed(head)
}

func TestOnlyACollaboratorReachesTheRepository(t *testing.T) {
	f := newFixture(t)
	head := f.git("rev-parse", "HEAD")
	f.commit("config", "2")
	for token, saying := range map[string]string{"unknown": "not signed in", "member": "no app you can work on", "other-app": "shipping one app"} {
		f.refused(saying, "ls-remote", f.url(token))
		f.refused(saying, "push", f.url(token), "main")
	}
	for _, path := range []string{"/HEAD", "/config", "/info/refs", "/objects/info/packs"} {
		response, err := http.Get(f.url("owner") + path)
		storetest.Check(t, err)
		if response.Body.Close(); response.StatusCode < 400 {
			t.Errorf("%s: %s", path, response.Status)
		}
	}
	f.wantNothingDeployed(head)
}
