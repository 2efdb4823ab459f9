package e2e

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ghosty/ghosty/e2e/chromium"
	"github.com/ghosty/ghosty/e2e/harness"
)

func TestAppsFromTheUsualGeneratorsGoLiveUnchanged(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	page := chromium.Open(t)
	page.Go(p.SignInURL)
	for _, app := range []struct {
		name, shows string
		generator   []string
	}{
		{"express", "Welcome to Express", []string{"express-generator@4.16.1", "express"}},
		{"vite", "Count is 0", []string{"create-vite@9.4.1", "vite", "--template", "react", "--no-interactive"}},
	} {
		generate := exec.CommandContext(t.Context(), "npx", append([]string{"--yes", "--prefer-offline"}, app.generator...)...)
		generate.Dir = t.TempDir()
		if output, err := generate.CombinedOutput(); err != nil {
			t.Fatalf("generate %s: %v\n%s", app.name, err, output)
		}
		dir := filepath.Join(generate.Dir, app.name)
		p.Owner.OK(dir, "init", app.name, "--existing")
		page.Go(p.Owner.OK(dir, "deploy").Get("url").String())
		page.Sees(app.shows)
	}
}
