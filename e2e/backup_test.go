package e2e

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"filippo.io/age"
	"github.com/google/go-cmp/cmp"
	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/e2e/harness"
	"github.com/ghosty/ghosty/internal/platform/features/backup"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/runnertest"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
	"github.com/ghosty/ghosty/internal/platform/infra/toolchains/nodemirror"
)

// bank moves money between two accounts in SQLite at each /move, so that any consistent copy sums to 1000.
const bank = `import http.server, os, sqlite3
class Bank(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        db = sqlite3.connect(os.environ["DATABASE_PATH"], timeout=60)
        if self.path == "/move":
            with db:
                db.execute("UPDATE accounts SET balance = balance - 1 WHERE id = 1")
                db.execute("UPDATE accounts SET balance = balance + 1 WHERE id = 2")
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"sum %d" % db.execute("SELECT SUM(balance) FROM accounts").fetchone())
    def log_message(self, *_): pass
http.server.HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Bank).serve_forever()
`

// cabinet stores a file, a link out of its folder and a pipe, and shows what it has.
var cabinet = harness.NodeServer(`
	const fs = require('fs'), dir = process.env.GHOSTY_FILES_DIR
	if (req.url == '/fill') {
		fs.mkdirSync(dir + '/2026/empty', {recursive: true})
		fs.writeFileSync(dir + '/2026/report é.txt', 'the annual report', {mode: 0o600})
		fs.utimesSync(dir + '/2026/report é.txt', 1e9, 1e9)
		fs.symlinkSync('../../../../../secrets.key', dir + '/link')
		require('child_process').execSync('mkfifo pipe', {cwd: dir})
	}
	if (req.url == '/stat') {
		const {mode, mtime} = fs.statSync(dir + '/2026/report é.txt')
		return res.end(mode.toString(8) + ' ' + mtime.toISOString())
	}
	const stored = fs.existsSync(dir + '/2026/empty') ? fs.readFileSync(dir + '/2026/report é.txt') + ' ' + fs.readlinkSync(dir + '/link') : ''
	res.end([process.env.RELEASED_AS, process.env.API_KEY, stored].join(' '))`)

func withPassphrase(computer *harness.Computer, passphrase string) *harness.Computer {
	computer.Env = append(computer.Env, backup.PassphraseVariable+"="+passphrase)
	return computer
}

func newKey(t *testing.T) (public, privateFile string) {
	key, err := age.GenerateX25519Identity()
	harness.Check(t, err)
	dir := t.TempDir()
	harness.Write(t, dir, harness.Files{"key.txt": "# from age-keygen\r\n" + key.String() + "\r\n"})
	return key.Recipient().String(), filepath.Join(dir, "key.txt")
}

func emptyPlace(t *testing.T) string { return filepath.Join(runnertest.Dir(t), "restored") }

func TestARestoreOnAnotherMachineBringsEveryAppBackWithItsData(t *testing.T) {
	t.Parallel()
	mirror := nodemirror.New(t, nodemirror.Release{Version: "98.0.0"})
	p := harness.Quickstart(t, "--node-mirror", mirror.URL)
	owner := withPassphrase(p.Owner, "correct horse")

	bankDir, bankURL := owner.Deploy("bank", harness.Files{
		"app.config.json": `{"name": "bank", "access": "public", "database": "sqlite", "start": "/usr/bin/python3 bank.py"}`, "bank.py": bank,
		"package.json":       "{}",
		"migrations/001.sql": "CREATE TABLE accounts (id INTEGER, balance INTEGER); INSERT INTO accounts VALUES (1, 1000), (2, 0);",
	})
	crmDir, _ := owner.Deploy("crm", harness.Files{
		"app.config.json": `{"name": "crm", "database": "postgres"}`, "server.js": harness.NodeServer(`res.end()`),
		"migrations/001.sql": "CREATE TABLE customers (name TEXT); INSERT INTO customers VALUES ('Acme Ltd');",
	})
	cabinetDir := owner.Folder("cabinet", harness.Files{
		"app.config.json": `{"name": "cabinet", "access": "public", "fileStorage": true}`, "package.json": `{"engines": {"node": "98"}}`, "server.js": cabinet,
	})
	owner.PipeOK("key-for-the-cabinet", cabinetDir, "secrets", "set", "API_KEY")
	cabinetURL := owner.OK(cabinetDir, "deploy").Get("url").String()
	harness.Serves(t, cabinetURL+"/fill", "the annual report")

	// The site is rolled back to its second version, which removed a page of the first.
	siteDir, siteURL := owner.Deploy("site", harness.Files{"index.html": "first", "old/prices.html": "withdrawn"})
	harness.Check(t, os.RemoveAll(filepath.Join(siteDir, "old")))
	for _, version := range []string{"second", "third"} {
		harness.Write(t, siteDir, harness.Files{"index.html": version})
		owner.OK(siteDir, "deploy")
	}
	owner.OK(siteDir, "rollback")

	var moved atomic.Int64
	var done atomic.Bool
	var moving sync.WaitGroup
	moving.Go(func() {
		for !done.Load() {
			if status, body, err := harness.Fetch(client.HTTP(), bankURL+"/move"); body != "sum 1000" {
				t.Errorf("during the backup the app answered %d %q, %v", status, body, err)
				return
			}
			moved.Add(1)
		}
	})
	harness.Eventually(t, "some transfers", func() bool { return moved.Load() > 3 || t.Failed() })
	before, file := moved.Load(), filepath.Join(t.TempDir(), "platform.backup")
	result := owner.Run(owner.Home, "server", "backup", file, "--data", p.Data)
	done.Store(true)
	moving.Wait()
	if result.Get("apps").Int() != 5 || !strings.HasPrefix(harness.Read(t, "", file), "age-encryption.org/v1\n-> scrypt") {
		t.Fatal(result)
	}
	address := boundTo(t, p, "listen")
	p.Stop()
	harness.Check(t, os.Rename(p.Data, p.Data+".lost"))

	expectEverything := func(data string, flags ...string) *harness.Platform {
		restored := harness.Server(t, append(flags, "--data", data, "--listen", address)...)
		harness.Serves(t, bankURL, "sum 1000")
		if balance := owner.OK(bankDir, "query", "SELECT balance FROM accounts WHERE id = 2").Get("rows.0.0").Int(); balance < before {
			t.Errorf("%d transfers were acknowledged before the backup, and %d came back", before, balance)
		}
		if name := owner.OK(crmDir, "query", "SELECT name FROM customers").Get("rows.0.0").String(); name != "Acme Ltd" {
			t.Errorf("the customer is %q", name)
		}
		harness.Serves(t, cabinetURL, "98.0.0 key-for-the-cabinet the annual report ../../../../../secrets.key")
		harness.Serves(t, cabinetURL+"/stat", "100600 2001-09-09T01:46:40.000Z")
		harness.Serves(t, siteURL, "second")
		if _, body := harness.Get(t, siteURL+"/old/prices.html"); body == "withdrawn" {
			t.Error("a deleted page came back")
		}
		clone := filepath.Join(t.TempDir(), "site")
		owner.OK(owner.Home, "clone", "site", "--dir", clone)
		if page := harness.Read(t, clone, "index.html"); page != "third" {
			t.Errorf("the repository has %q", page)
		}
		return restored
	}

	// From SQLite into PostgreSQL. A first attempt lacks what one app's database needs, and leaves nothing in the way of the second.
	data, postgres := emptyPlace(t), []string{"--database-url", storetest.PostgresURL(t)}
	lacking := []string{"server", "restore", file, "--postgres-bin", t.TempDir(), "--data"}
	next := strings.Fields(owner.Fails(backup.CodeFailed, owner.Home, slices.Concat(lacking, []string{data}, postgres)...).Get("next").String())
	owner.OK(owner.Home, append(lacking, emptyPlace(t), "--skip-database", strings.TrimSuffix(next[len(next)-1], "."))...)
	owner.OK(owner.Home, append([]string{"server", "restore", file, "--data", data}, postgres...)...)
	expectEverything(data, postgres...).Stop()
	owner.Fails(backup.CodeNotEmpty, owner.Home, append([]string{"server", "restore", file, "--data", emptyPlace(t)}, postgres...)...)

	// And back, with the server stopped and an age key.
	public, private := newKey(t)
	owner.Fails("CANNOT_START", owner.Home, "server", "backup", file, "--data", data, "--backup-recipient", public)
	owner.OK(owner.Home, append([]string{"server", "backup", file, "--data", data, "--backup-recipient", public}, postgres...)...)
	harness.Check(t, os.Rename(data, data+".lost"))
	data = emptyPlace(t)
	owner.OK(owner.Home, "server", "restore", file, "--data", data, "--identity", private)
	expectEverything(data)

	harness.Write(t, siteDir, harness.Files{"index.html": "fourth"})
	owner.OK(siteDir, "deploy")
	harness.Serves(t, siteURL, "fourth")
	repositories, _ := filepath.Glob(data + "/repos/*.git")
	for _, repository := range repositories {
		if output, err := exec.Command("git", "--git-dir", repository, "fsck", "--full").CombinedOutput(); err != nil {
			t.Errorf("%s: %s", repository, output)
		}
	}
}

// listing describes every file below a folder, so that any change shows.
func listing(t *testing.T, dir string) (files []string) {
	harness.Check(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			files = append(files, fmt.Sprint(path, info.Size(), info.Mode(), info.ModTime()))
		}
		return err
	}))
	return files
}

func TestBackupAndRestoreRefuseWithoutHarm(t *testing.T) {
	t.Parallel()
	// The folder's name is too long for that of a socket in it.
	data := filepath.Join(runnertest.Dir(t), strings.Repeat("long", 30))
	owner, dir := harness.Quickstart(t, "--data", data).Owner, t.TempDir()
	public, private := newKey(t)
	file := filepath.Join(dir, "platform.backup")

	owner.Fails(backup.CodeNoKey, dir, "server", "backup", file, "--data", data)
	owner.Fails(api.CodeNotFound, dir, "server", "backup", file, "--data", t.TempDir(), "--backup-recipient", public)
	owner.Fails(backup.CodeFailed, dir, "server", "backup", filepath.Join(data, "secrets.key"), "--data", data, "--backup-recipient", public)
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Fatalf("refused backups left %v", left)
	}
	owner.OK(dir, "server", "backup", file, "--data", data, "--backup-recipient", public)

	whole := harness.Read(t, "", file)
	flipped := []byte(whole)
	flipped[len(flipped)/2] ^= 1
	harness.Write(t, dir, harness.Files{"half": whole[:len(whole)/2], "nearly": whole[:len(whole)-1], "flipped": string(flipped), "empty": "", "taken/notes.txt": "mine"})
	_, otherKey := newKey(t)
	before := listing(t, dir)
	for _, name := range []string{"half", "nearly", "flipped", "empty"} {
		owner.Fails(backup.CodeUnusable, dir, "server", "restore", name, "--data", "new", "--identity", private)
	}
	owner.Fails(backup.CodeNoKey, dir, "server", "restore", file, "--data", "new")
	owner.Fails(backup.CodeWrongKey, dir, "server", "restore", file, "--data", "new", "--identity", otherKey)
	withPassphrase(owner, "a guess").Fails(backup.CodeWrongKey, dir, "server", "restore", file, "--data", "new")
	owner.Fails(backup.CodeNotEmpty, dir, "server", "restore", file, "--data", "taken", "--identity", private)
	if changed := cmp.Diff(before, listing(t, dir)); changed != "" {
		t.Errorf("a refused restore changed the folder:\n%s", changed)
	}

	t.Run("one that fails halfway is taken back", func(t *testing.T) {
		target := emptyPlace(t)
		owner.Fails(backup.CodeFailed, dir, "server", "restore", file, "--data", target, "--identity", private, "--database-url", storetest.PostgresURL(t)+"&default_transaction_read_only=on")
		if _, err := os.Stat(target); err == nil {
			t.Errorf("it left %v", listing(t, target))
		}
	})

	t.Run("one app's damaged database and endless file do not cost the others their backup", func(t *testing.T) {
		_, url := owner.Deploy("vandal", harness.Files{
			"app.config.json": `{"name": "vandal", "access": "public", "database": "sqlite", "fileStorage": true}`,
			"server.js": harness.NodeServer(`
				if (req.url == '/spoil') {
					require('fs').writeFileSync(process.env.DATABASE_PATH, 'not a database'.repeat(999))
					require('fs').writeFileSync(process.env.GHOSTY_FILES_DIR + '/holes', '')
				}
				res.end('ok')`),
		})
		harness.Serves(t, url+"/spoil", "ok")
		// The sandbox would not let the app make it, but other runners do.
		holes, _ := filepath.Glob(filepath.Join(data, "apps/owners/*/volumes/*/holes"))
		harness.Check(t, os.Truncate(holes[0], 15<<40))
		result := owner.Fails(backup.CodeIncomplete, dir, "server", "backup", file, "--data", data, "--backup-recipient", public)
		restored := owner.OK(dir, "server", "restore", file, "--data", emptyPlace(t), "--identity", private)
		if !strings.Contains(result.Stdout, "demo/vandal") || restored.Get("omissions.#").Int() != 2 || restored.Get("apps").Int() != 2 {
			t.Errorf("%s\n%s", result, restored)
		}
	})
}

// awaitNotice waits until the server's administrator has been told something.
func awaitNotice(t *testing.T, p *harness.Platform, kind api.NotificationKind) {
	t.Helper()
	db := p.Store()
	admins, err := db.ServerAdmins(t.Context())
	harness.Check(t, err)
	harness.Eventually(t, "the notification "+string(kind), func() bool {
		notices, err := db.Notifications(t.Context(), admins[0], 10)
		harness.Check(t, err)
		return slices.ContainsFunc(notices, func(notice store.ReceivedNotification) bool { return notice.Kind == kind })
	})
}

func TestScheduledBackupsGoToABucketAndOldOnesAreRemoved(t *testing.T) {
	t.Parallel()
	buckets := s3mem.New()
	harness.Check(t, buckets.CreateBucket("vault"))
	_, err := buckets.PutObject("vault", "ghosty/notes.txt", nil, strings.NewReader(""), 0, nil)
	harness.Check(t, err)
	s3 := httptest.NewServer(gofakes3.New(buckets).Server())
	defer s3.Close()

	// The app is large enough that a backup takes more than one part.
	first := harness.Quickstart(t)
	noise := make([]byte, 5<<20)
	rand.Read(noise)
	_, url := first.Owner.Deploy("gallery", harness.Files{"index.html": "pictures", "picture.bin": string(noise)})
	address := boundTo(t, first, "listen")
	first.Stop()

	public, private := newKey(t)
	operator := harness.NewComputer(t)
	operator.Env = append(operator.Env, "AWS_ENDPOINT_URL="+s3.URL, "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "GHOSTY_BACKUP_RECIPIENT="+public)
	p := operator.Serve("server", "--data", first.Data, "--backup-to", "s3://vault/ghosty", "--backup-every", "1s", "--backup-keep", "2")
	var names []string
	var latest *gofakes3.Object
	harness.Eventually(t, "three backups, of which two are kept", func() bool {
		taken := strings.Count(p.Log(), "took a backup")
		listed, err := buckets.ListBucket("vault", nil, gofakes3.ListBucketPage{})
		harness.Check(t, err)
		names = nil
		for _, object := range listed.Contents {
			names = append(names, object.Key)
		}
		if taken >= 3 && len(names) == 3 {
			// It may be gone already, since the schedule goes on.
			latest, _ = buckets.GetObject("vault", names[1], nil)
		}
		return latest != nil
	})
	if names[2] != "ghosty/notes.txt" {
		t.Fatalf("the bucket holds %v", names)
	}
	file := filepath.Join(t.TempDir(), "latest.backup")
	content, err := io.ReadAll(latest.Contents)
	harness.Check(t, errors.Join(err, os.WriteFile(file, content, 0o600)))

	harness.Check(t, buckets.ForceDeleteBucket("vault"))
	awaitNotice(t, first, api.NotifyBackupFailed)
	p.Stop()

	data := emptyPlace(t)
	operator.OK(operator.Home, "server", "restore", file, "--data", data, "--identity", private)
	harness.Server(t, "--data", data, "--listen", address)
	if _, body := harness.Get(t, url+"/picture.bin"); body != string(noise) {
		t.Errorf("the picture came back with %d bytes", len(body))
	}
}

func TestARestoreNeverReplacesADatabaseInTheOperatorsCluster(t *testing.T) {
	t.Parallel()
	cluster := []string{"--app-postgres-url", storetest.PostgresURL(t)}
	p := harness.Quickstart(t, cluster...)
	public, private := newKey(t)
	owner, file := p.Owner, filepath.Join(t.TempDir(), "platform.backup")
	dir, _ := owner.Deploy("crm", harness.Files{
		"app.config.json": `{"name": "crm", "database": "postgres"}`, "server.js": harness.NodeServer(`res.end()`),
		"migrations/001.sql": "CREATE TABLE customers (name TEXT);",
	})
	owner.OK(dir, "server", "backup", file, "--data", p.Data, "--backup-recipient", public)
	harness.Write(t, dir, harness.Files{"migrations/002.sql": "INSERT INTO customers VALUES ('Since the backup');"})
	owner.OK(dir, "deploy")
	p.Stop()

	data := emptyPlace(t)
	restore := append([]string{"server", "restore", file, "--data", data, "--identity", private}, cluster...)
	owner.Fails(backup.CodeNotEmpty, dir, restore...)
	owner.OK(dir, append(restore, "--keep-app-databases")...)
	harness.Server(t, append(cluster, "--data", data, "--listen", boundTo(t, p, "listen"))...)
	if name := owner.OK(dir, "query", "SELECT name FROM customers").Get("rows.0.0").String(); name != "Since the backup" {
		t.Errorf("the customer is %q", name)
	}
}
