package logs

import "time"

// Unstamp splits a line that was read from an app's output into its time and its text.
func Unstamp(line string) (time.Time, string) {
	if len(line) < textStart {
		return time.Time{}, line
	}
	printed, _ := time.Parse(timeLayout, line[:len(timeLayout)]) // Every stored line starts with one.
	return printed, line[textStart:]
}
