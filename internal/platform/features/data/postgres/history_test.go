//go:build linux

package postgres

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
)

func TestAPointMadeUnderWritesHoldsEveryRowAcknowledgedBeforeIt(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	account := f.create()
	f.sql(account, "CREATE TABLE notes (id INT PRIMARY KEY, body TEXT); ALTER TABLE notes ALTER body SET STORAGE EXTERNAL")
	url, _ := f.listen(account)

	var acknowledged atomic.Int64
	var writer sync.WaitGroup
	conn := f.dial(url)
	writer.Go(func() {
		// These commits do not even wait for the disk. It ends when the cluster is killed.
		const insert = "SET synchronous_commit = off; INSERT INTO notes VALUES (%d, repeat(md5(random()::text), 150)); SELECT pg_sleep(0.001)"
		for execute(t.Context(), conn, fmt.Sprintf(insert, acknowledged.Load()+1)) == nil {
			acknowledged.Add(1)
		}
	})
	type moment struct {
		ref         string
		least, most int64
	}
	moments := []moment{{}}
	mark := func() {
		least := acknowledged.Load()
		ref, _ := f.capture(account, moments[len(moments)-1].ref)
		moments = append(moments, moment{ref, least, acknowledged.Load() + 1})
	}
	for range 2 {
		from := acknowledged.Load()
		f.eventually("more than a segment of WAL", func() bool { return acknowledged.Load() > from+600 })
		mark()
	}
	f.find(account).stopping.Store(true)
	f.running[account.Volume].process.Stop(0)
	writer.Wait()
	f.sql(account, "INSERT INTO notes SELECT max(id) + 1, 'after the crash' FROM notes")
	last, _ := f.capture(account, moments[2].ref)
	if path.Dir(last) != path.Dir(moments[1].ref) {
		t.Errorf("a crash started a new chain: %s after %s", last, moments[1].ref)
	}

	storetest.Check(t, f.Drop(t.Context(), account))
	for _, m := range moments[1:] {
		rows, _ := strconv.ParseInt(f.sql(f.recovered(m.ref), "SELECT count(*) FROM notes HAVING count(*) = max(id)"), 10, 64)
		if rows < m.least || rows > m.most {
			t.Errorf("%s has %d rows, want %d to %d", m.ref, rows, m.least, m.most)
		}
	}
	// A recovered database has a history of its own, from which it can be recovered in turn.
	second := f.recovered(last)
	f.sql(second, "DELETE FROM notes WHERE body <> 'after the crash'")
	again, _ := f.capture(second, last)
	f.expect(f.recovered(again), "SELECT body FROM notes", "after the crash")
}

func TestHistoryGrowsOnlyByWhatChanged(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	account := f.create()
	f.sql(account, "CREATE TABLE notes WITH (autovacuum_enabled = off) AS SELECT id, md5(id::text) AS body FROM generate_series(1, 100000) id")
	// Autovacuum may yet analyse the catalogue, which would count as a change.
	storetest.Check(t, f.administer(t.Context(), account, "ALTER SYSTEM SET autovacuum = off", "SELECT pg_reload_conf()"))
	first, base := f.capture(account, "")

	f.sql(account, "UPDATE notes SET body = 'changed' WHERE id = 7")
	second, added := f.capture(account, first)
	if second == first || added > base/20 || f.size(HistoryVolume) != base+added {
		t.Errorf("one row added %d bytes to a base of %d, and the volume has %d", added, base, f.size(HistoryVolume))
	}
	unchanged := func(when string) {
		if ref, added := f.capture(account, second); ref != second || added != 0 {
			t.Errorf("%s: got %s and %d bytes", when, ref, added)
		}
	}
	f.sql(account, "SELECT count(*) FROM notes")
	unchanged("after a read")
	f.stop(account)
	if unchanged("while stopped"); f.find(account) != nil {
		t.Error("looking for a change started the cluster")
	}
	f.sql(account, "SELECT 1")
	unchanged("after a restart")

	f.sql(account, "UPDATE notes SET body = 'again' WHERE id = 7")
	f.stop(account)
	if ref, _ := f.capture(account, second); ref == second {
		t.Error("a change just before a stop was missed")
	}
}

func TestATransactionThatWasOpenAtOnePointIsInTheNext(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	account := f.create()
	url, _ := f.listen(account)
	conn := f.dial(url)
	storetest.Check(t, execute(t.Context(), conn, "CREATE TABLE notes (body TEXT)", "BEGIN; INSERT INTO notes VALUES ('slow')"))
	during, _ := f.capture(account, "")
	storetest.Check(t, execute(t.Context(), conn, "COMMIT"))
	after, _ := f.capture(account, during)
	f.expect(f.recovered(after), "TABLE notes", "slow")
}

func TestHistoryGivesWayToTheDiskAndRefusesWhatIsDamaged(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	account := f.create()
	f.sql(account, "CREATE TABLE notes AS SELECT 1 AS id")
	old, _ := f.capture(account, "")

	// As when more is written than may wait to be copied.
	storetest.Check(t, f.administer(t.Context(), account, "SELECT pg_drop_replication_slot('"+slot+"')"))
	var refs []string
	for last := old; len(refs) < 3; refs = append(refs, last) {
		f.sql(account, "UPDATE notes SET id = id + 1")
		last, _ = f.capture(account, last)
	}
	storetest.Check(t, f.Prune(t.Context(), "app", refs[2:]))
	if f.Recover(t.Context(), f.create(), old) == nil {
		t.Error("a pruned point was recovered")
	}
	f.expect(f.recovered(refs[2]), "TABLE notes", "4")

	storetest.Check(t, os.Remove(filepath.Join(f.volumes, HistoryVolume, refs[1])))
	if f.Recover(t.Context(), f.create(), refs[2]) == nil {
		t.Error("a point was recovered across a gap")
	}
	storetest.Check(t, os.Truncate(filepath.Join(f.volumes, HistoryVolume, refs[0]), 20))
	if f.Recover(t.Context(), f.create(), refs[0]) == nil {
		t.Error("a point that was cut short was recovered")
	}
}

func TestAPointHoldsTheRowsOfUnloggedTables(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	account := f.create()
	first, _ := f.capture(account, "")
	f.sql(account, `CREATE UNLOGGED TABLE child (parent INT); CREATE UNLOGGED TABLE parent (id SERIAL PRIMARY KEY);
		ALTER TABLE child ADD FOREIGN KEY (parent) REFERENCES parent; INSERT INTO parent DEFAULT VALUES; INSERT INTO child VALUES (1)`)
	ref, _ := f.capture(account, first)
	f.expect(f.recovered(ref), "INSERT INTO parent DEFAULT VALUES; SELECT count(*) FROM parent; TABLE child", "2 1")
}
