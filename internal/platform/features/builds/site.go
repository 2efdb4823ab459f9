package builds

import (
	"context"
	"fmt"
	"io/fs"
	"path"

	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/problem"
)

// findSite returns the folder to serve. A site without a front page would go live as nothing but 404s, so it fails.
func (b *build) findSite(ctx context.Context, layers []string) (string, error) {
	files := b.source
	if len(layers) > len(b.Source) {
		built, err := b.runner.OpenLayers(ctx, b.App, layers...)
		if err != nil {
			return "", fmt.Errorf("open built site: %w", err)
		}
		defer built.Close()
		files = built
	}
	for _, folder := range b.plan.Static {
		if info, err := fs.Stat(files, path.Join(folder, "index.html")); err == nil && info.Mode().IsRegular() {
			return folder, nil
		}
	}

	failure := &store.Failure{Stage: store.StageBuild, Reason: store.ReasonNoFrontPage, Problem: *problem.Errorf("There is no %s, so the site would have no front page.", path.Join(b.plan.Static[0], "index.html")).
		Then(`Set "static" in app.config.json to the folder that holds the site's index.html, or "start" if the app is a server.`)}
	for _, pattern := range []string{b.plan.Static[0] + "/*/index.html", "*/index.html"} {
		if found, _ := fs.Glob(files, path.Clean(pattern)); len(found) > 0 {
			failure.Next = fmt.Sprintf(`If %s is the front page, set "static": %q in app.config.json.`, found[0], path.Dir(found[0]))
			break
		}
	}
	return "", failure
}
