package redact

import (
	"strings"
	"testing"
)

func FuzzASecretIsHiddenWhereverItStands(f *testing.F) {
	f.Add("before \x1b[1m", "s3cr3t-value", "after")
	f.Fuzz(func(t *testing.T, before, secret, after string) {
		redacted := New([]string{secret}).String(before + secret + after)
		// Part of the mask, with what stands beside it, could spell a secret by chance.
		if len(strings.TrimSpace(secret)) >= 4 && strings.Contains(strings.ReplaceAll(redacted, Mask, "\x00\x00"), secret) && !strings.Contains(secret, "\x00") {
			t.Errorf("%q shows in %q", secret, redacted)
		}
	})
}
