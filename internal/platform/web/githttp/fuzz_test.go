package githttp

import (
	"strings"
	"testing"

	"github.com/ghosty/ghosty/api"
)

func FuzzReadUpdates(f *testing.F) {
	f.Add("0019a b refs/heads/x\x00cap\n0000PACK")
	f.Fuzz(func(t *testing.T, body string) {
		updates, _, err := readUpdates(strings.NewReader(body))
		if err != nil && api.CodeOf(err) == "" {
			t.Errorf("%q: an error with no code: %v", body, err)
		}
		for _, update := range updates {
			if !strings.Contains(body, update.Old+" "+update.New+" "+update.Ref) {
				t.Errorf("%q gave %+v", body, update)
			}
		}
	})
}
