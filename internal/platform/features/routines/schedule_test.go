package routines

import (
	"slices"
	"testing"
	"time"

	"github.com/ghosty/ghosty/internal/appconfig"
)

func TestAChangeOfTheClocksNeitherRepeatsNorDropsARun(t *testing.T) {
	for name, test := range map[string]struct {
		cron, zone, after string
		want              []string
	}{
		"a time that happens twice": {"30 1 * * *", "America/New_York", "2026-10-31T12:00:00Z", []string{"11-01 01:30", "11-02 01:30"}},
		"the same in the east":      {"30 2 * * *", "Europe/Madrid", "2026-10-24T12:00:00Z", []string{"10-25 02:30", "10-26 02:30"}},
		"a time that is skipped":    {"30 2 * * *", "America/New_York", "2026-03-07T12:00:00Z", []string{"03-08 03:00", "03-09 02:30"}},
		"several that are skipped":  {"0,20,40 2 * * *", "Europe/Madrid", "2026-03-28T12:00:00Z", []string{"03-29 03:00", "03-30 02:00"}},
		"a skipped midnight":        {"0 0 * * *", "America/Santiago", "2026-09-05T12:00:00Z", []string{"09-06 01:00", "09-07 00:00"}},
		"every hour of real time":   {"0 * * * *", "America/New_York", "2026-11-01T04:30:00Z", []string{"11-01 01:00", "11-01 01:00", "11-01 02:00"}},
		"weekdays, far from UTC":    {"0 9 * * 1-5", "Asia/Kolkata", "2026-01-02T03:30:00Z", []string{"01-05 09:00", "01-06 09:00"}},
	} {
		t.Run(name, func(t *testing.T) {
			schedule, err := scheduleOf(appconfig.Routine{Schedule: test.cron, Timezone: test.zone})
			if err != nil {
				t.Fatal(err)
			}
			at, _ := time.Parse(time.RFC3339, test.after)
			var got []string
			for range test.want {
				next := schedule.next(at)
				// A server that restarts at any moment before a run must arrive at that same run.
				for restart := at; restart.Before(next); restart = restart.Add(17 * time.Minute) {
					if again := schedule.next(restart); !again.Equal(next) {
						t.Fatalf("from %v the next run is %v, but from %v it is %v", at, next, restart, again)
					}
				}
				at = next
				got = append(got, at.In(schedule.spec.Location).Format("01-02 15:04"))
			}
			if !slices.Equal(got, test.want) {
				t.Errorf("got %v, want %v", got, test.want)
			}
		})
	}
}
