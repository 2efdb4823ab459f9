package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/e2e/harness"
	"github.com/ghosty/ghosty/internal/platform/runner/runnertest"
	"github.com/ghosty/ghosty/internal/platform/store"
	"github.com/ghosty/ghosty/internal/platform/store/storetest"
)

func TestALowDiskIsReportedToTheAdministratorBeforeDeploysAreRefused(t *testing.T) {
	t.Parallel()
	url := storetest.PostgresURL(t)
	admin := store.Person{ID: store.NewID("person"), Email: "owner@example.com", ServerAdmin: true}
	harness.Check(t, storetest.Postgres(t, url).CreatePerson(t.Context(), admin))

	computer, disk := harness.NewComputer(t), runnertest.Dir(t)
	computer.ServeUnder = []string{"unshare", "--mount"}
	if os.Geteuid() != 0 {
		computer.ServeUnder = append(computer.ServeUnder, "--user", "--map-current-user", "--keep-caps")
	}
	computer.ServeUnder = append(computer.ServeUnder, "sh", "-c", `mount -t tmpfs -o size=20m disk "$0" && fallocate -l 17m "$0/filler" && exec "$@"`, disk)
	p := computer.Serve("server", "--data", filepath.Join(disk, "data"), "--database-url", url)

	awaitNotice(t, p, api.NotifyLowDisk)
	harness.Eventually(t, "the log to say so", func() bool { return strings.Contains(p.Log(), "of 20 MiB are free") })
}
