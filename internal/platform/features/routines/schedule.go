package routines

import (
	"time"

	"github.com/robfig/cron/v3"

	"github.com/ghosty/ghosty/internal/appconfig"
)

// schedule says when a routine is due.
//
// One that runs every hour simply follows real time. One that names its hours follows the wall clock, on which each
// time happens once: a time that the clocks repeat runs one of the two, and one that they skip runs as they jump.
type schedule struct {
	spec cron.SpecSchedule
}

func scheduleOf(routine appconfig.Routine) (schedule, error) {
	parsed, err := routine.Cron()
	if err != nil {
		return schedule{}, err
	}
	return schedule{*parsed.(*cron.SpecSchedule)}, nil
}

// next returns the first time due after a moment, or the zero time if there is none in the years ahead.
func (s schedule) next(after time.Time) time.Time {
	const everyHour = 1<<24 - 1
	if s.spec.Hour&everyHour == everyHour {
		return s.spec.Next(after)
	}
	zone, onTheWall := s.spec.Location, s.spec
	onTheWall.Location = time.UTC
	// The search starts early enough to cover a change of the clocks.
	for wall := onTheWall.Next(wallClock(after.In(zone)).Add(-3 * time.Hour)); !wall.IsZero(); wall = onTheWall.Next(wall) {
		if due := momentOf(wall, zone); due.After(after) {
			return due
		}
	}
	return time.Time{}
}

// wallClock returns what a clock shows at a moment, as if it were UTC.
func wallClock(moment time.Time) time.Time {
	_, offset := moment.Zone()
	return moment.UTC().Add(time.Duration(offset) * time.Second)
}

func momentOf(wall time.Time, zone *time.Location) time.Time {
	moment := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), 0, 0, zone)
	zoneStart, zoneEnd := moment.ZoneBounds()
	switch shown := wallClock(moment); {
	case shown.Before(wall):
		return zoneEnd
	case shown.After(wall):
		return zoneStart
	default:
		return moment
	}
}
