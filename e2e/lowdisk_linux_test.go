package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/e2e/harness"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
)

func TestALowDiskIsReportedToTheAdministratorBeforeDeploysAreRefused(t *testing.T) {
	t.Parallel()
	url := storetest.PostgresURL(t)
	admin := store.Person{ID: store.NewID("person"), Email: "owner@example.com", ServerAdmin: true}
	harness.Check(t, storetest.Postgres(t, url).CreatePerson(t.Context(), admin))

	computer := harness.NewComputer(t)
	disk := smallDisk(t, computer, "20m", "17m")
	p := computer.Serve("server", "--data", filepath.Join(disk, "data"), "--database-url", url)

	awaitNotice(t, p, api.NotifyLowDisk)
	harness.Eventually(t, "the log to say so", func() bool { return strings.Contains(p.Log(), "of 20 MiB are free") })
}
