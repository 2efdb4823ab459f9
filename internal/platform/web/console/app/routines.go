package app

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/web/console/page"
)

// scheduleInWords says a common cron schedule in English. For any other it is empty.
func scheduleInWords(schedule string) string {
	shorthands := map[string]string{"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}
	fields := strings.Fields(cmp.Or(shorthands[schedule], schedule))
	if len(fields) != 5 || fields[3] != "*" {
		return ""
	}
	minute, minuteErr := strconv.Atoi(fields[0])
	hour, hourErr := strconv.Atoi(fields[1])
	if days := daysInWords(fields[2], fields[4]); days != "" && minuteErr == nil && hourErr == nil {
		return fmt.Sprintf("%s at %d:%02d", days, hour, minute)
	}
	if fields[1] != "*" || fields[2] != "*" || fields[4] != "*" {
		return ""
	}
	switch step, _ := strconv.Atoi(strings.TrimPrefix(fields[0], "*/")); {
	case minuteErr == nil:
		return "Every hour"
	case fields[0] == "*", step == 1:
		return "Every minute"
	case step > 0 && 60%step == 0: // Any other step starts afresh each hour.
		return fmt.Sprintf("Every %d minutes", step)
	}
	return ""
}

func daysInWords(ofMonth, ofWeek string) string {
	if date, err := strconv.Atoi(ofMonth); err == nil && ofWeek == "*" {
		return "On the " + humanize.Ordinal(date) + " of the month"
	}
	switch weekday, err := strconv.Atoi(ofWeek); {
	case ofMonth != "*":
		return ""
	case err == nil:
		return "Every " + time.Weekday(weekday%7).String()
	case ofWeek == "1-5":
		return "Monday to Friday"
	case ofWeek == "*":
		return "Every day"
	}
	return ""
}

func ShowRoutines(r *page.Request) error {
	return page.Show(r, api.ListRoutines, api.ListRoutinesInput{AppRef: r.AppRef(), Runs: 10}, routinesPage)
}

func RunRoutine(r *page.Request) error {
	run, err := page.Call(r, api.RunRoutine, api.RunRoutineInput{AppRef: r.AppRef(), Name: r.Field("name"), WaitSeconds: page.LongPollSeconds})
	switch {
	case err != nil:
		return err
	case run.Status == api.RunRunning:
		r.Warn("It has not ended yet. This page will show how it does.")
		return r.Reload("The routine was started.")
	case run.Status == api.RunFailed:
		r.Warn(run.Detail)
		return r.Reload("The routine failed.")
	}
	return r.Reload("The routine ran and succeeded.")
}
