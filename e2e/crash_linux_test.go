package e2e

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/e2e/harness"
)

// scribeCode stores ?row, lists its rows at /rows, and otherwise tells its version, as two files have it, and its secret.
const scribeCode = `
const url = process.env.DATABASE_URL
let run
if (url.startsWith('file:')) {
	const db = new (require('libsql'))(process.env.DATABASE_PATH)
	db.exec('PRAGMA busy_timeout = 20000')
	run = async sql => sql.startsWith('SELECT') ? db.prepare(sql).all() : db.exec(sql)
} else {
	const pool = new (require('pg').Pool)({ connectionString: url })
	run = async sql => (await pool.query(sql)).rows
}
require('http').createServer(async (req, res) => {
	const { pathname, searchParams } = new URL(req.url, 'http://x')
	if (searchParams.has('row')) await run('INSERT INTO written VALUES (' + Number(searchParams.get('row')) + ')')
	if (pathname === '/') return res.end([require('./first.json'), require('./second.json'), process.env.TOKEN].join(' '))
	res.end((await run('SELECT n FROM ' + pathname.slice(1) + ' ORDER BY n')).map(row => row.n).join(' '))
}).listen(process.env.PORT)`

// scribe is an app that is written to without pause, and what the platform has promised about it.
type scribe struct {
	t        *testing.T
	owner    *harness.Computer
	dir, url string

	// What it may be serving: the last that was acknowledged, and whatever was tried since.
	versions, secrets []string
	// migrations were all in the folder at some deploy, and the first applied of them were acknowledged.
	migrations []string
	applied    int
	rows       []string
}

func newScribe(t *testing.T, p *harness.Platform, engine, driver string) *scribe {
	s := &scribe{t: t, owner: p.Owner, versions: []string{"0"}, secrets: []string{""}}
	s.dir = p.Owner.Folder(engine, harness.Files{
		"app.config.json":     fmt.Sprintf(`{"name": %q, "access": "public", "database": %[1]q}`, engine),
		"package.json":        `{"dependencies": {` + driver + `}}`,
		"server.js":           scribeCode,
		"first.json":          "0",
		"second.json":         "0",
		"migrations/0000.sql": "CREATE TABLE written (n INTEGER); CREATE TABLE migrated (n INTEGER);",
	})
	s.url = p.Owner.OK(s.dir, "deploy", "-m", "0").Get("url").String()
	return s
}

// write adds rows until it is told to stop, and notes those that the app acknowledged.
func (s *scribe) write(round int, stop <-chan struct{}) {
	for n := round * 1_000_000; ; n++ {
		select {
		case <-stop:
			return
		case <-time.After(10 * time.Millisecond):
		}
		if status, _, err := harness.Fetch(client.HTTP(), fmt.Sprintf("%s/?row=%d", s.url, n)); err == nil && status == http.StatusOK {
			s.rows = append(s.rows, strconv.Itoa(n))
		}
	}
}

// change makes a deploy, a deploy with a migration, or a new secret, and reports whether that was acknowledged.
func (s *scribe) change(round, kind int) bool {
	name := strconv.Itoa(round)
	if kind == 0 {
		value := "secret-" + name
		s.secrets = append(s.secrets, value)
		done := s.acknowledged(s.owner.Pipe(value, s.dir, "secrets", "set", "TOKEN"))
		if done {
			s.secrets = []string{value}
		}
		return done
	}

	files := harness.Files{"first.json": name, "second.json": name}
	if kind == 1 {
		files[fmt.Sprintf("migrations/%04d.sql", round)] = fmt.Sprintf("INSERT INTO migrated VALUES (%d); CREATE TABLE t%[1]d (n INTEGER);", round)
		s.migrations = append(s.migrations, name)
	}
	harness.Write(s.t, s.dir, files)
	s.versions = append(s.versions, name)
	done := s.acknowledged(s.owner.Run(s.dir, "deploy", "-m", name))
	if done {
		s.versions, s.applied = []string{name}, len(s.migrations)
	}
	return done
}

// acknowledged allows a command one way to fail: by losing the server.
func (s *scribe) acknowledged(result harness.Result) bool {
	if result.Exit != 0 && result.Code() != api.CodeServerUnreachable {
		s.t.Errorf("%s: %s", s.url, result)
	}
	return result.Exit == 0
}

func (s *scribe) check() {
	var deploys []api.Deploy
	harness.Eventually(s.t, "every deploy to end", func() bool {
		list, err := client.Call(s.t.Context(), s.owner.Client(), api.ListDeploys, api.ListDeploysInput{AppRef: api.AppRef{App: filepath.Base(s.dir)}, Limit: 200})
		deploys = list.Deploys
		return err == nil && !slices.ContainsFunc(deploys, func(d api.Deploy) bool { return !d.Status.Ended() })
	})
	live := slices.DeleteFunc(slices.Clone(deploys), func(d api.Deploy) bool { return d.Status != api.Live })
	if len(live) != 1 {
		s.t.Fatalf("%s: %d deploys are live", s.url, len(live))
	}
	shipped := deploys[slices.IndexFunc(deploys, func(d api.Deploy) bool { return d.Kind == api.KindCode && d.Commit == live[0].Commit })].Message

	_, answer := harness.Get(s.t, s.url)
	secret, whole := strings.CutPrefix(answer, shipped+" "+shipped+" ")
	if !whole || !slices.Contains(s.versions, shipped) || !slices.Contains(s.secrets, secret) {
		s.t.Fatalf("%s answers %.200q; version %s is live, and it may have %v with %v", s.url, answer, shipped, s.versions, s.secrets)
	}
	_, answer = harness.Get(s.t, s.url+"/migrated")
	if got := strings.Fields(answer); len(got) < s.applied || len(got) > len(s.migrations) || !slices.Equal(got, s.migrations[:len(got)]) {
		s.t.Fatalf("%s has the migrations %v, of %v, of which %d were acknowledged", s.url, got, s.migrations, s.applied)
	}
	_, answer = harness.Get(s.t, s.url+"/written")
	stored := map[string]bool{}
	for row := range strings.FieldsSeq(answer) {
		stored[row] = true
	}
	if at := slices.IndexFunc(s.rows, func(row string) bool { return !stored[row] }); at >= 0 {
		s.t.Fatalf("%s lost the row %s", s.url, s.rows[at])
	}
}

// descendants lists every process below one.
func descendants(pid string) (pids []string) {
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			pids = slices.Concat(pids, []string{child}, descendants(child))
		}
	}
	return pids
}

// cgroupsOf lists the folders of a process's cgroups, in every hierarchy.
func cgroupsOf(pid string) (dirs []string) {
	text, _ := os.ReadFile("/proc/" + pid + "/cgroup")
	for line := range strings.Lines(string(text)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if fields[2] != "/" { // A process that has just ended is shown at the root.
			dirs = append(dirs, filepath.Join("/sys/fs/cgroup", fields[1], fields[2]))
		}
	}
	return dirs
}

// kill ends the server with no warning, sees that all it had started ends too, and notes their cgroups.
func kill(t *testing.T, p *harness.Platform, cgroups map[string]bool) {
	harness.Check(t, syscall.Kill(p.Pid(), syscall.SIGSTOP)) // So that the list is whole.
	orphans := descendants(strconv.Itoa(p.Pid()))
	for _, pid := range orphans {
		for _, dir := range cgroupsOf(pid) {
			cgroups[dir] = true
		}
	}
	p.Kill()
	harness.Eventually(t, "the server's processes to end", func() bool {
		return !slices.ContainsFunc(orphans, func(pid string) bool {
			command, _ := os.ReadFile("/proc/" + pid + "/cmdline")
			return len(command) > 0
		})
	})
}

func TestKillingTheServerAtRandomMomentsLosesNothing(t *testing.T) {
	t.Parallel()
	kills, random := scaled(10, 200), rand.New(rand.NewPCG(1, 2))
	p := harness.Quickstart(t)
	scribes := []*scribe{newScribe(t, p, "sqlite", `"libsql": "0.5.29"`), newScribe(t, p, "postgres", `"pg": "8.23.1"`)}
	cgroups := map[string]bool{}
	var acknowledged atomic.Int64

	// The kills fall anywhere in the time that the changes take when left alone, which the first round measures.
	var span time.Duration
	for round := 1; round <= kills+1 && !t.Failed(); round++ {
		doomed := fmt.Sprintf("doomed%d", round)
		_, doomedURL := p.Owner.Deploy(doomed, harness.Files{"index.html": "here"})
		began, stop := time.Now(), make(chan struct{})
		var changing, writing sync.WaitGroup
		for _, s := range scribes {
			kind := random.IntN(3)
			if round == 1 {
				kind = 1
			}
			writing.Go(func() { s.write(round, stop) })
			changing.Go(func() {
				if s.change(round, kind) {
					acknowledged.Add(1)
				}
			})
		}
		moment := time.Duration(random.Float64() * float64(span))
		deleteAt, deleted := moment-time.Duration(random.IntN(60))*time.Millisecond, false
		changing.Go(func() {
			time.Sleep(deleteAt)
			deleted = scribes[0].acknowledged(p.Owner.Run(p.Owner.Home, "delete", doomed, "--confirm", doomed))
		})

		if round > 1 {
			time.Sleep(moment)
			kill(t, p, cgroups)
			p.Start()
		}
		changing.Wait()
		span = cmp.Or(span, time.Since(began))
		close(stop)
		writing.Wait()

		for _, s := range scribes {
			s.check()
		}
		listed := statusOf(t, p.Owner, doomed) != ""
		if _, page := harness.Get(t, doomedURL); listed != (page == "here") || listed && deleted {
			t.Fatalf("%s: deleted %v, listed %v, and it answers %.100q", doomed, deleted, listed, page)
		}
	}

	p.Stop()
	for dir := range cgroups {
		if _, err := os.Stat(dir); err == nil && !slices.Contains(cgroupsOf("self"), dir) {
			t.Errorf("the cgroup %s is left over", dir)
		}
	}
	if mounts := harness.Read(t, "/proc/self", "mountinfo"); strings.Contains(mounts, p.Data) {
		t.Errorf("a mount is left over:\n%s", mounts)
	}
	t.Logf("up to %d kills; acknowledged: %d changes, %d migrations and %d rows",
		kills, acknowledged.Load(), scribes[0].applied+scribes[1].applied, len(scribes[0].rows)+len(scribes[1].rows))
}
