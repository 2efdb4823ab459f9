package runner

import "time"

// Activity is a reading of what a process and its children have done so far. Only a change between two means anything.
type Activity struct {
	Processor time.Duration
	// IO changes whenever they print, write a file or exchange data over a connection.
	IO int64
}

// WorkedSince reports whether anything was done since an earlier reading, beyond the ticking of an idle runtime.
func (a Activity) WorkedSince(before Activity, elapsed time.Duration) bool {
	return a.IO != before.IO || (a.Processor-before.Processor).Abs() > max(30*time.Millisecond, elapsed/100)
}

// Written is a figure for Activity.IO from the count and size of a process's writes. It leaves out those of 8 bytes,
// with which an idle runtime wakes its own threads.
func Written(calls, bytes int64) int64 { return bytes - 8*calls }
