package e2e

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/e2e/harness"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/disk"
)

func TestAStaticSiteWhoseFilesAreLostFailsAloneAndComesBackWithARedeploy(t *testing.T) {
	t.Parallel()
	site := shipSite(t, nil)
	id := site.ok("state").Get("app_id").String()
	site.platform.Stop()
	harness.Check(t, filepath.WalkDir(filepath.Join(site.platform.Data, "apps"), func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, id) {
			harness.Check(t, disk.RemoveTree(path))
		} else if !os.IsNotExist(err) {
			return err
		}
		return nil
	}))
	site.platform.Start()

	if status, _ := harness.Get(t, site.url); status < http.StatusInternalServerError {
		t.Fatalf("without its files the site answers %d", status)
	}
	harness.Serves(t, site.platform.AppURL, "hello")
	site.ok("redeploy")
	site.serves("one")
}
