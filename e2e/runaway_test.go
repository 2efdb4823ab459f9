package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/e2e/harness"
	"github.com/ghosty/ghosty/internal/platform/infra/diskspace"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/runnertest"
)

// smallDisk has a computer's platform run in a mount namespace of its own, with a disk in memory of which some is
// used already. It returns the disk's path there.
func smallDisk(t *testing.T, computer *harness.Computer, size, used string) string {
	disk := runnertest.Dir(t)
	inner := computer.ServeUnder
	computer.ServeUnder = []string{"unshare", "--mount"}
	if os.Geteuid() != 0 {
		computer.ServeUnder = append(computer.ServeUnder, "--user", "--map-current-user", "--keep-caps")
	}
	script := fmt.Sprintf(`mount -t tmpfs -o size=%s disk "$0" && head -c %s /dev/zero > "$0/used" && exec "$@"`, size, used)
	computer.ServeUnder = append(append(computer.ServeUnder, "sh", "-c", script, disk), inner...)
	return disk
}

// hoarder stores a megabyte ten times a second, for ever, once it is asked for /hoard.
var hoarder = harness.NodeServer(`
	const fs = require('fs'), dir = process.env.GHOSTY_FILES_DIR
	if (req.url == '/hoard') setInterval(() => fs.writeFileSync(dir + '/' + Date.now(), Buffer.alloc(1e6)), 100)
	res.end(fs.readdirSync(dir).length > 0 ? 'has files' : 'empty')`)

// rowHoarder does the same in PostgreSQL, with one statement that never ends.
var rowHoarder = harness.NodeServer(`
	const endless = "DO $$ BEGIN LOOP INSERT INTO hoard VALUES (repeat('x', 1000000)); PERFORM pg_sleep(0.1); END LOOP; END $$"
	if (req.url == '/hoard') require('child_process').spawn('psql', [process.env.DATABASE_URL, '-c', endless], {stdio: 'inherit'})
	res.end('rows')`)

func TestAnAppWhoseDataWouldFillTheDiskIsStoppedAndCanBeMended(t *testing.T) {
	t.Parallel()
	computer := harness.NewComputer(t)
	disk := smallDisk(t, computer, "800m", "0")
	p := computer.Serve("quickstart", "--data", filepath.Join(disk, "data"))
	disk = fmt.Sprintf("/proc/%d/root%s", p.Pid(), disk)

	browser := p.OwnersBrowser()

	_, neighbour := computer.Deploy("neighbour", harness.Files{
		"app.config.json": `{"name": "neighbour", "access": "public", "fileStorage": true}`,
		"server.js":       harness.NodeServer(`require('fs').appendFileSync(process.env.GHOSTY_FILES_DIR + '/visits', 'x'); res.end('v1')`),
	})
	filesDir, filesURL := computer.Deploy("files", harness.Files{
		"app.config.json": `{"name": "files", "access": "public", "fileStorage": true}`, "server.js": hoarder,
	})
	rowsDir, rowsURL := computer.Deploy("rows", harness.Files{
		"app.config.json": `{"name": "rows", "access": "public", "database": "postgres"}`, "server.js": rowHoarder,
		"migrations/001.sql": "CREATE UNLOGGED TABLE hoard (text TEXT); ALTER TABLE hoard ALTER text SET STORAGE EXTERNAL;",
	})

	// The disk is low under 160 MiB, and its reserve is 80.
	filler := filepath.Join(disk, "filler")
	runAway := func(dir, url string) {
		t.Helper()
		usage, err := diskspace.Guard(disk).Usage()
		harness.Check(t, err)
		harness.Check(t, exec.Command("fallocate", "-l", fmt.Sprint(usage.Free-165<<20), filler).Run())
		harness.Get(t, url+"/hoard")
		harness.Eventually(t, "the app to be stopped", func() bool { return statusOf(t, computer, filepath.Base(dir)) == api.AppFailing })
		diagnosis := computer.OK(dir, "diagnose")
		diagnosis.Has(t, "verdict", string(api.VerdictOutOfDisk))
		diagnosis.Has(t, "explanation", "Nothing was deleted")
		harness.Check(t, diskspace.Guard(disk).Check())
	}

	underLoad(t, neighbour, func() {
		runAway(filesDir, filesURL)
		harness.Eventually(t, "its owner to be told", func() bool {
			_, page, _ := harness.Fetch(browser, p.Console+"/notifications")
			return strings.Contains(page, "its data kept growing")
		})
		harness.Write(t, filesDir, harness.Files{"server.js": strings.ReplaceAll(hoarder, "/hoard", "/never")})
		computer.OK(filesDir, "deploy")
		harness.Serves(t, filesURL, "has files")
		harness.Check(t, os.Remove(filler))

		runAway(rowsDir, rowsURL)
		harness.Eventually(t, "its statement to end with it", func() bool {
			return computer.OK(rowsDir, "query", "SELECT count(*) FROM pg_stat_activity WHERE state = 'active' AND query LIKE 'DO%'").Get("rows.0.0").Int() == 0
		})
		harness.Check(t, os.Remove(filler))
		harness.Eventually(t, "it to serve again", func() bool {
			_, body := harness.Get(t, rowsURL)
			return body == "rows"
		})
	})
}
