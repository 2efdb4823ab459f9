package repos

import (
	"strings"
	"testing"

	"github.com/ghosty/ghosty/api"
)

func FuzzReadPushRequest(f *testing.F) {
	f.Add("0019a b refs/heads/x\x00cap\n0000PACK")
	f.Fuzz(func(t *testing.T, body string) {
		request, err := ReadPushRequest(strings.NewReader(body))
		if err != nil && api.CodeOf(err) == "" {
			t.Errorf("%q: an error with no code: %v", body, err)
		}
		for _, update := range request.Updates {
			if !strings.Contains(body, update.Old+" "+update.New+" "+update.Ref) {
				t.Errorf("%q gave %+v", body, update)
			}
		}
	})
}
