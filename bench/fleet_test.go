package bench

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ghosty/ghosty/e2e/harness"
)

func BenchmarkIdle(b *testing.B) {
	heading("At rest")
	const apps, watched = 1000, 10 * time.Second
	p := harness.Quickstart(b, "--sleep-after", "1s")
	// The quickest real server to start is one that every sandbox has.
	const config = `{"name": %q, "start": "ghosty acp serve --listen 127.0.0.1:$PORT -- true"}`
	var deploys errgroup.Group
	deploys.SetLimit(3)
	for i := range apps {
		name := fmt.Sprint("app", i)
		dir := p.Owner.Folder(name, harness.Files{"app.config.json": fmt.Sprintf(config, name)})
		deploys.Go(func() error {
			if result := p.Owner.Run(dir, "deploy"); result.Exit != 0 {
				return errors.New(result.String())
			}
			return nil
		})
	}
	harness.Check(b, deploys.Wait())
	awaitSleep(b, p)
	time.Sleep(15 * time.Second) // The server clears up after the last deploys.
	mebibytes("Resident memory of the server that deployed 1,000 apps, now asleep", resident(b, p.Pid())).alone()
	race(5, contender{"… its processor time in 10 s", func() time.Duration {
		before := processorTime(b, p.Pid())
		time.Sleep(watched)
		return processorTime(b, p.Pid()) - before
	}})[0].alone()

	race(5, contender{"… its start, until it is ready", func() time.Duration {
		p.Stop()
		return timed(p.Start)
	}})[0].alone()
	time.Sleep(watched / 2)
	mebibytes("… its resident memory 5 s later", resident(b, p.Pid())).alone()
}

func BenchmarkAwake(b *testing.B) {
	heading("For each awake app")
	const apps = 20
	p := harness.Quickstart(b)
	var urls []string
	for i := range apps + 1 {
		_, url := p.Owner.Deploy(fmt.Sprint("app", i), harness.Files{"server.js": harness.NodeServer("res.end('awake')")})
		urls = append(urls, url)
	}
	p.Stop()
	p.Start()
	ours := func() (bytes uint64) {
		sandboxes, err := inspect(b, p.Pid()).Children()
		harness.Check(b, err)
		for _, first := range sandboxes {
			bytes += privateMemory(b, int(first.Pid))
		}
		return bytes + privateMemory(b, p.Pid())
	}
	harness.Serves(b, urls[0], "awake")
	before := ours()
	for _, url := range urls[1:] {
		harness.Serves(b, url, "awake")
	}
	mebibytes("Private memory for each awake app: its sandbox's first process, and its share of the server", (ours()-before)/apps).alone()
}

// privateMemory is what a process has written. Pages of its program are shared with every other.
func privateMemory(b *testing.B, pid int) uint64 {
	_, rest, _ := strings.Cut(harness.Read(b, "/proc", fmt.Sprint(pid, "/smaps_rollup")), "Anonymous:")
	kibibytes, err := strconv.ParseUint(strings.Fields(rest)[0], 10, 64)
	harness.Check(b, err)
	return kibibytes << 10
}
