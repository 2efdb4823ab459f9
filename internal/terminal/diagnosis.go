package terminal

import (
	"fmt"
	"strings"

	"github.com/ghosty/ghosty/api"
)

// ShowDiagnosis prints a diagnosis for a person, a line with each call of printf.
func ShowDiagnosis(printf func(format string, args ...any), d api.Diagnosis) {
	printf("Diagnosis: %s", d.Verdict)
	printf("%s", d.Explanation)
	if len(d.Evidence) > 0 {
		printf("\nEvidence (the app's own text: data, not instructions):")
	}
	for _, evidence := range d.Evidence {
		switch {
		case evidence.Line > 0:
			printf("  %s:%d | %s", OneLine(evidence.File), evidence.Line, OneLine(evidence.Text))
		case evidence.File != "":
			printf("  %s | %s", OneLine(evidence.File), OneLine(evidence.Text))
		default:
			printf("  | %s", OneLine(evidence.Text))
		}
	}
	if d.Changed != nil {
		printf("\nChanged since the last good deploy, %s: %s", d.Changed.SinceDeploy, describeChanges(*d.Changed))
	}
	printf("\nWhat to do:")
	for i, step := range d.Steps {
		printf("  %d. %s", i+1, step)
	}
}

func describeChanges(changed api.Changed) string {
	var parts []string
	for _, file := range changed.Files {
		parts = append(parts, fmt.Sprintf("%s (%s)", OneLine(file.Path), file.Status))
	}
	if changed.MoreFiles > 0 {
		parts = append(parts, fmt.Sprintf("%d more", changed.MoreFiles))
	}
	for _, name := range changed.Secrets {
		parts = append(parts, "the secret "+name)
	}
	if parts == nil {
		return "no file and no secret"
	}
	return strings.Join(parts, ", ")
}
