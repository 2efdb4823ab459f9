package bench

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/ghosty/ghosty/e2e/harness"
)

// ledgerCode adds rows of 1 KB at /fill/COUNT, rewrites rows at random at /change/COUNT, and at /rate/SECONDS
// answers with how many it could add in that time, each in a transaction of its own.
const ledgerCode = `
import http.server, os
from engine import do

class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        job, _, amount = self.path[1:].partition('/')
        done = do(job, int(amount)) if amount else 0
        self.send_response(200)
        self.end_headers()
        self.wfile.write(str(done).encode())

http.server.HTTPServer(('', int(os.environ['PORT'])), Handler).serve_forever()`

var ledgerEngines = map[string]string{"sqlite": `
import os, sqlite3, time
db = sqlite3.connect(os.environ['DATABASE_PATH'], timeout=30, isolation_level=None)
db.execute('CREATE TABLE IF NOT EXISTS entries (id INTEGER PRIMARY KEY, body TEXT)')
add = 'INSERT INTO entries (body) VALUES (hex(randomblob(490)))'
change = 'UPDATE entries SET body = hex(randomblob(490)) WHERE id = (SELECT abs(random()) % (SELECT max(id) FROM entries) + 1)'

def do(job, amount):
    done, end = 0, time.time() + amount
    if job == 'fill': db.execute('BEGIN')
    while time.time() < end if job == 'rate' else done < amount:
        db.execute(change if job == 'change' else add)
        done += 1
    db.commit()
    return done`, "postgres": `
import glob, os, re, subprocess
def pgbench(sql, *limit):
    program = max(glob.glob('/usr/lib/postgresql/*/bin/pgbench'))
    report = subprocess.check_output([program, '-n', '-f', '-', *limit, os.environ['DATABASE_URL']], input=sql, text=True)
    return int(re.search(r'processed: (\d+)', report)[1])

pgbench('CREATE TABLE IF NOT EXISTS entries (id SERIAL PRIMARY KEY, body TEXT)', '-t1')
body = ' || '.join(['md5(random()::text)'] * 30)

def do(job, amount):
    if job == 'rate': return pgbench(f'INSERT INTO entries (body) VALUES ({body})', f'-T{amount}')
    # Left to autovacuum, the new pages would be logged again at some moment of the measurements.
    if job == 'fill': return pgbench(f'INSERT INTO entries (body) SELECT {body} FROM generate_series(1, {amount}); VACUUM entries;', '-t1')
    return amount and pgbench(f'UPDATE entries SET body = {body} WHERE id = (SELECT ceil(random() * max(id))::int FROM entries)', f'-t{amount}')`}

// ledger is an app with a large database, and a migrate command that has nothing to do.
type ledger struct {
	b        *testing.B
	server   *harness.Platform
	computer *harness.Computer
	size     string
	dir, url string
}

// newLedger takes snapshots only when asked, so that each falls where it is measured.
func newLedger(b *testing.B, engine string, megabytes int, size string) *ledger {
	server := harness.Quickstart(b, "--history-interval", "24h")
	l := &ledger{b: b, server: server, computer: server.Owner, size: size}
	l.dir, l.url = l.computer.Deploy("ledger", harness.Files{
		"app.config.json": fmt.Sprintf(`{"name": "ledger", "access": "public", "database": %q, "start": "/usr/bin/python3 ledger.py", "migrate": "true"}`, engine),
		"package.json":    "{}", "ledger.py": ledgerCode, "engine.py": ledgerEngines[engine],
	})
	for range megabytes / 10 {
		l.do("fill", 10_000)
	}
	return l
}

func (l *ledger) do(job string, amount int) int {
	_, answer := harness.Get(l.b, fmt.Sprint(l.url, "/", job, "/", amount))
	done, err := strconv.Atoi(answer)
	harness.Check(l.b, err)
	return done
}

func (l *ledger) snapshot() { l.computer.OK(l.dir, "snapshots", "take") }

func (l *ledger) history() uint64 {
	return l.computer.OK(l.dir, "snapshots", "list").Get("bytes").Uint()
}

// deployAfter times a deploy of an edit, after the app has rewritten some rows.
func (l *ledger) deployAfter(rows int, name string) contender {
	return contender{name, func() time.Duration {
		l.do("change", rows)
		harness.Write(l.b, l.dir, harness.Files{"style.css": unique("edit")})
		return timed(func() { l.computer.OK(l.dir, "deploy") })
	}}
}

func BenchmarkHistory(b *testing.B) {
	for _, engine := range []string{"sqlite", "postgres"} {
		b.Run(engine, func(b *testing.B) {
			heading("History of " + engine)
			measureHistory(b, newLedger(b, engine, 100, "100 MB"), newLedger(b, engine, 1000, "1 GB"))
		})
	}
}

func measureHistory(b *testing.B, small, large *ledger) {
	compare := func(name string, measure func(l *ledger) figure) (ofLarge, ofSmall figure) {
		ofSmall, ofLarge = measure(small), measure(large)
		ofSmall.name, ofLarge.name = small.size, name+", "+large.size
		return ofLarge, ofSmall
	}
	figure.beside(compare("The first snapshot", func(l *ledger) figure { return milliseconds("", timed(l.snapshot)) }))
	figure.beside(compare("Its size", func(l *ledger) figure { return mebibytes("", l.history()) }))

	figure.beside(compare("Growth by 20 snapshots, each after 100 rows changed", func(l *ledger) figure {
		// PostgreSQL logs a whole page at its first change after a checkpoint. A restart makes one, so both sizes pay that.
		l.server.Stop()
		l.server.Start()
		l.snapshot()
		before := l.history()
		for range 20 {
			l.do("change", 100)
			l.snapshot()
		}
		return mebibytes("", l.history()-before)
	}))

	for _, writes := range []struct {
		rows int
		name string
	}{{0, "no writes"}, {2000, "2,000 writes"}} {
		name := "A deploy with nothing to migrate, after " + writes.name + ", " + large.size
		medians := race(7, small.deployAfter(writes.rows, small.size), large.deployAfter(writes.rows, name))
		medians[1].beside(medians[0])
	}

	// One snapshot in ten seconds is 18 times as many as a server takes.
	const seconds = 10
	for _, l := range []*ledger{small, large} {
		rate := func() float64 { return float64(l.do("rate", seconds)) / seconds }
		rates := takeTurns(3, func() float64 {
			l.snapshot()
			return rate()
		}, func() float64 {
			l.snapshot()
			done := make(chan struct{})
			time.AfterFunc(seconds*time.Second/2, func() {
				defer close(done)
				if result := l.computer.Run(l.dir, "snapshots", "take"); result.Exit != 0 {
					b.Error(result)
				}
			})
			defer func() { <-done }()
			return rate()
		})
		figure{"Writes with a snapshot every 10 s, " + l.size, median(rates[1]), "a second"}.beside(figure{"with none", median(rates[0]), "a second"})
	}

	figure.beside(compare("The first query of a past moment", func(l *ledger) figure {
		return milliseconds("", timed(func() { l.computer.OK(l.dir, "query", "--at", "0s", "SELECT max(id) FROM entries") }))
	}))
}
