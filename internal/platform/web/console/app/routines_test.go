package app

import "testing"

func TestACommonScheduleIsSaidInWordsAndNoOtherIsGuessedAt(t *testing.T) {
	for schedule, want := range map[string]string{
		"* * * * *":    "Every minute",
		"*/15 * * * *": "Every 15 minutes",
		"30 * * * *":   "Every hour",
		"@daily":       "Every day at 0:00",
		"5 9 * * 1-5":  "Monday to Friday at 9:05",
		"0 18 * * 7":   "Every Sunday at 18:00",
		"0 6 22 * *":   "On the 22nd of the month at 6:00",
		"*/45 * * * *": "",
		"0 * * * 1":    "",
		"0 9 1 * 1":    "",
		"0 9,17 * * *": "",
		"0 9 29 2 *":   "",
		"@yearly":      "",
	} {
		if got := scheduleInWords(schedule); got != want {
			t.Errorf("%s: got %q, want %q", schedule, got, want)
		}
	}
}
