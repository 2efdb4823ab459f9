// Package tick times periodic work, so that an idle server wakes once for all of it.
package tick

import "time"

// After is time.After for an interval of a second or more. It fires on a whole second, and so up to one early.
func After(interval time.Duration) <-chan time.Time {
	return time.After(interval - time.Duration(time.Now().Add(interval).Nanosecond()))
}
