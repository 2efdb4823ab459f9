package appconfig

import (
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone files.

	"github.com/robfig/cron/v3"

	"github.com/ghosty/ghosty/internal/problem"
)

// Cron returns the routine's schedule, in its time zone. It cannot fail for a routine that Parse returned.
func (r Routine) Cron() (cron.Schedule, error) {
	zone, err := loadZone(r.Timezone)
	if err != nil {
		return nil, err
	}
	invalid := problem.Errorf("%s is not a schedule.", quote(r.Schedule)).
		Then(`Write five fields: minute, hour, day of the month, month and day of the week. "0 9 * * 1-5" is 9:00 on weekdays.`)
	// The zone has its own key, and the library panics on a TZ= prefix with nothing after it.
	if strings.Contains(r.Schedule, "=") {
		return nil, invalid
	}
	fields := strings.Fields(r.Schedule)
	if len(fields) == 5 {
		fields[4] = sundayAsZero(fields[4])
	}
	parsed, _ := cron.ParseStandard(strings.Join(fields, " "))
	schedule, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return nil, invalid
	}
	schedule.Location = zone
	if leapYear := time.Date(2024, time.January, 1, 0, 0, 0, 0, zone); schedule.Next(leapYear).IsZero() {
		return nil, &problem.Problem{Cause: quote(r.Schedule) + " names a day that never comes.", Next: "Check the day of the month and the month, which are the third and fourth fields."}
	}
	return schedule, nil
}

// sundayAsZero rewrites the days of the week for the library, which lacks crontab's 7 for Sunday.
func sundayAsZero(field string) string {
	days := strings.Split(field, ",")
	for i, day := range days {
		if day == "7" {
			days[i] = "0"
		} else if first, found := strings.CutSuffix(day, "-7"); found {
			days[i] = first + "-6,0"
		}
	}
	return strings.Join(days, ",")
}

func loadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	// "Local" would mean one zone on a builder's computer and another on the server.
	if err != nil || name == "Local" {
		return nil, &problem.Problem{Cause: quote(name) + " is not a time zone.", Next: `Use a name such as "Europe/Madrid", "America/New_York" or "UTC".`}
	}
	return zone, nil
}
