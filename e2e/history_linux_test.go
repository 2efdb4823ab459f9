package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/e2e/harness"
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
