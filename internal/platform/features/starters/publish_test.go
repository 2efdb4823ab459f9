package starters

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
)

func TestDroppedFilesNeitherOpenAWebhookNorUnguardOne(t *testing.T) {
	const (
		private = `{"name": "shop"}`
		open    = `{"name": "shop", "publicPaths": ["/pay"]}`
		guarded = `{"name": "shop", "webhooks": {"/pay": {"scheme": "stripe", "secret": "PAY"}}}`
	)
	for _, c := range []struct{ current, dropped string }{{private, guarded}, {guarded, private}, {guarded, open}, {guarded, guarded}} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, appconfig.FileName), []byte(c.dropped), 0o644); err != nil {
			t.Fatal(err)
		}
		want, _ := appconfig.Parse([]byte(c.current))
		got, warnings, err := adopt(dir, "shop", "demo", []byte(c.current))
		warned := slices.ContainsFunc(warnings, func(w api.Warning) bool { return w.Code == "ACCESS_KEPT" })
		if err != nil || !slices.Equal(got.PublicPaths, want.PublicPaths) || !maps.Equal(got.Webhooks, want.Webhooks) || warned != (c.current != c.dropped) {
			t.Errorf("%s dropped on %s: paths %v, webhooks %v, warned %t, %v", c.dropped, c.current, got.PublicPaths, got.Webhooks, warned, err)
		}
	}
}
