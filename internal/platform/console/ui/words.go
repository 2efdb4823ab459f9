package ui

import (
	"fmt"
	"time"
)

// Count is a number with its noun, such as "1 app" or "3 apps".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// relative says how far a time is from now, or its date if that is far.
func relative(t, now time.Time) string {
	const day = 24 * time.Hour
	var span string
	switch distance := now.Sub(t).Abs(); {
	case distance < time.Minute:
		return "just now"
	case distance < time.Hour:
		span = Count(int(distance/time.Minute), "minute")
	case distance < day:
		span = Count(int(distance/time.Hour), "hour")
	case distance < 30*day:
		span = Count(int(distance.Round(day)/day), "day")
	default:
		return t.Format("2 Jan 2006")
	}
	if t.After(now) {
		return "in " + span
	}
	return span + " ago"
}
