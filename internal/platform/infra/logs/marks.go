package logs

import (
	"fmt"
	"strings"
	"time"

	"github.com/ghosty/ghosty/api"
)

// These start the platform's own lines. Diagnosis finds its way in a log by them alone, so the rest of such a line can
// be reworded freely. An app can print them too.
const (
	// StepMark starts a line in a deploy's log, and NoteMark one in an app's.
	StepMark = "==> "
	NoteMark = "[ghosty] "
	// FailedLabel follows either mark in the line that ends a failed deploy, or a run of the app that crashed.
	FailedLabel = "Failed: "
)

// RefusedCallLabel follows NoteMark in the line that tells of a refused call to another app.
func RefusedCallLabel(target, capability string) string {
	return fmt.Sprintf("%s %s/%s: ", api.CodeConnectionNotApproved, target, capability)
}

// ParseRefusedCall returns the names in a line that has a RefusedCallLabel. They are unchecked.
func ParseRefusedCall(line string) (target, capability string, found bool) {
	rest, found := strings.CutPrefix(line, NoteMark+string(api.CodeConnectionNotApproved)+" ")
	if !found {
		return "", "", false
	}
	names, _, _ := strings.Cut(rest, ": ")
	return strings.Cut(names, "/")
}

// Unstamp splits a line that was read from an app's output into its time and its text.
func Unstamp(line string) (time.Time, string) {
	if len(line) < textStart {
		return time.Time{}, line
	}
	printed, _ := time.Parse(timeLayout, line[:len(timeLayout)]) // Every stored line starts with one.
	return printed, line[textStart:]
}
