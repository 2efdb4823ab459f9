package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/e2e/harness"
	"github.com/ghosty/ghosty/internal/platform/infra/diskspace"
)

// sentRow is one attempt to write a row. One that was not acknowledged may be stored all the same.
type sentRow struct {
	n                  string
	sent, acknowledged time.Time
}

// sendRows writes rows to a scribe, one after another, until work is done.
func sendRows(s *scribe, work func()) (rows []sentRow) {
	var writer sync.WaitGroup
	stop := make(chan struct{})
	defer writer.Wait()
	defer close(stop)
	writer.Go(func() {
		for n := 1; ; n++ {
			select {
			case <-stop:
				return
			case <-time.After(10 * time.Millisecond):
			}
			row := sentRow{n: fmt.Sprint(n), sent: time.Now()}
			// It answers with the table that the path names, so an empty one keeps that short.
			if status, _, err := harness.Fetch(client.HTTP(), s.url+"/migrated?row="+row.n); err == nil && status == http.StatusOK {
				row.acknowledged = time.Now()
			}
			rows = append(rows, row)
		}
	})
	work()
	return
}

// At full size this runs at the real interval, for about 20 minutes, and holds the platform to its five.
func TestARestoreToARandomMomentHoldsWhatWasAcknowledgedBeforeIt(t *testing.T) {
	t.Parallel()
	for engine, driver := range map[string]string{"sqlite": `"libsql": "0.5.29"`, "postgres": `"pg": "8.23.1"`} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			long, interval, flags := scaled(0, 1) == 1, 3*time.Minute, []string{}
			if !long {
				interval = 300 * time.Millisecond
				flags = []string{"--history-interval", interval.String()}
			}
			p, random := harness.Quickstart(t, flags...), rand.New(rand.NewPCG(3, 4))
			s := newScribe(t, p, engine, driver)
			snapshots := func() []api.Snapshot {
				list, err := client.Call(t.Context(), p.Owner.Client(), api.ListSnapshots, api.ListSnapshotsInput{AppRef: api.AppRef{App: engine}, All: true, Limit: 1000})
				harness.Check(t, err)
				return list.Snapshots
			}
			p.Owner.OK(s.dir, "snapshots", "take")

			began := time.Now()
			rows := sendRows(s, func() {
				for range 3 {
					had := len(snapshots())
					time.Sleep(interval + time.Duration(random.Int64N(int64(2*interval))))
					harness.Eventually(t, "another snapshot", func() bool { return len(snapshots()) > had })
					kill(t, p, map[string]bool{})
					p.Start()
					harness.Serves(t, s.url, "0 0 ")
				}
			})
			span, taken, worst := time.Since(began), snapshots(), time.Duration(0)

			for range scaled(4, 40) {
				moment := began.Add(time.Duration(random.Int64N(int64(span))))
				used := p.Owner.OK(s.dir, "snapshots", "restore", moment.Format(time.RFC3339Nano), "--confirm", engine).Get("at").Time()
				// The one that was used began after the one before it had ended, however busy the machine was.
				index := slices.IndexFunc(taken, func(snapshot api.Snapshot) bool { return !snapshot.CreatedAt.After(moment) })
				if !taken[index].CreatedAt.Equal(used) {
					t.Fatalf("for %v, used %v and not %v", moment, used, taken[index].CreatedAt)
				}
				owed := taken[index+1].CreatedAt
				_, answer := harness.Get(t, s.url+"/written")
				stored := map[string]bool{}
				for n := range strings.FieldsSeq(answer) {
					stored[n] = true
				}
				for _, row := range rows {
					if stored[row.n] && row.sent.After(moment.Add(time.Millisecond)) {
						t.Fatalf("restored to %v, it has the row %s of %v", moment, row.n, row.sent)
					}
					if !stored[row.n] && !row.acknowledged.IsZero() {
						if worst = max(worst, moment.Sub(row.acknowledged)); row.acknowledged.Before(owed) || long && worst > 5*time.Minute {
							t.Fatalf("restored to %v, it lacks the row %s of %v", moment, row.n, row.acknowledged)
						}
					}
				}
			}
			t.Logf("%d rows and %d snapshots in %v; a restore lacked at most the last %v", len(rows), len(taken), span, worst)
		})
	}
}

func TestHistoryGivesWayBeforeALiveAppDoes(t *testing.T) {
	t.Parallel()
	computer := harness.NewComputer(t)
	// The disk is low under 80 MiB.
	mount := smallDisk(t, computer, "400m", "0")
	p := computer.Serve("quickstart", "--data", filepath.Join(mount, "data"))
	disk := diskspace.Guard(fmt.Sprintf("/proc/%d/root%s", p.Pid(), mount))
	storing := func(name string) (dir, url string) {
		return computer.Deploy(name, harness.Files{
			"app.config.json": fmt.Sprintf(`{"name": %q, "access": "public", "fileStorage": true}`, name),
			"server.js": harness.NodeServer(`const [, name, megabytes] = req.url.split('/')
				if (name) require('fs').writeFileSync(process.env.GHOSTY_FILES_DIR + '/' + name, require('crypto').randomBytes(megabytes << 20))
				res.end('stored')`),
		})
	}
	busyDir, busy := storing("busy")
	quietDir, quiet := storing("quiet")
	take := func(dir string) string { return computer.OK(dir, "snapshots", "take").Get("snapshot_id").String() }
	harness.Serves(t, quiet+"/note/0", "stored")
	quietFirst := take(quietDir)
	take(quietDir)
	var taken []string
	for range 10 {
		harness.Serves(t, busy+"/export/25", "stored")
		taken = append(taken, take(busyDir))
	}

	// That took about 280 MiB, so this fits only if history gives way.
	for file := range 75 {
		harness.Serves(t, fmt.Sprint(quiet, "/", file, "/2"), "stored")
		// Freeing takes time, which a busy machine must be given. The app is stopped only at about 53 MiB.
		harness.Eventually(t, "history to give way", func() bool {
			usage, err := disk.Usage()
			return err == nil && usage.Free > 62<<20
		})
		time.Sleep(50 * time.Millisecond)
	}
	if status := statusOf(t, computer, "quiet"); status == api.AppFailing {
		t.Errorf("the app is %s", status)
	}
	left := computer.OK(busyDir, "snapshots", "list").Get("snapshots.#.snapshot_id").String()
	if strings.Contains(left, taken[0]) || !strings.Contains(left, taken[9]) {
		t.Errorf("of %v, %s are left", taken, left)
	}
	computer.OK(quietDir, "snapshots", "list").Has(t, "snapshots.#.snapshot_id", quietFirst)
}
