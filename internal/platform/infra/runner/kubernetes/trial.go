package kubernetes

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"github.com/ghosty/ghosty/internal/platform/infra/durable"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/problem"
)

// separateMountsFile is there if Try found that the cluster mounts the shared volume anew for each pod, as Amazon's EFS
// driver does. Two pods on one node then have two caches of a file, and SQLite's write-ahead log needs one.
const separateMountsFile = "separate-mounts"

var errSeparateMounts = &problem.Problem{
	Cause: "This cluster's shared volume cannot keep an SQLite database safely, because its pods do not share their view of a file.",
	Next:  `Set "database" to "postgres" in app.config.json, or ask the server's administrator for another kind of volume.`,
}

func (r *Runner) mountsAreSeparate() bool {
	_, err := os.Stat(filepath.Join(r.Dir(), separateMountsFile))
	return !errors.Is(err, fs.ErrNotExist)
}

// Try runs two pods side by side on one volume, so that a cluster that cannot is found out before anyone deploys.
func (r *Runner) Try(ctx context.Context) error {
	const owner = "trial"
	defer r.RemoveOwner(ctx, owner)
	var (
		processes [2]runner.Process
		devices   [2]string
		failures  [2]error
		starts    sync.WaitGroup
	)
	for i := range processes {
		starts.Go(func() { processes[i], devices[i], failures[i] = r.startTrialPod(ctx, owner) })
	}
	starts.Wait()
	var stops sync.WaitGroup
	for _, process := range processes {
		if process != nil {
			stops.Go(func() { process.Stop(0) })
		}
	}
	stops.Wait()

	marker := filepath.Join(r.Dir(), separateMountsFile)
	if err := cmp.Or(failures[:]...); err != nil {
		return err
	}
	if devices[0] != devices[1] {
		slog.Warn("apps cannot use SQLite here: the cluster mounts the shared volume separately for each pod")
		return durable.WriteFile(marker, nil, 0o600)
	}
	return os.RemoveAll(marker)
}

// startTrialPod returns a pod that has written to its volume, and the number of the device that it found the volume on.
// The kernel has one cache for each device.
func (r *Runner) startTrialPod(ctx context.Context, owner string) (_ runner.Process, device string, err error) {
	reader, writer := io.Pipe()
	defer reader.Close()
	process, err := r.Start(ctx, runner.Spec{
		Owner: owner, Command: "touch /volume/written && stat -c 'device %d' /volume && sleep 3600",
		Volumes: []runner.Volume{{Name: "volume", Path: "/volume", OneMachine: true}},
		Limits:  runner.Limits{MemoryMB: 64}, Stdout: writer, Stderr: writer,
	})
	if err != nil {
		return nil, "", err
	}
	go func() {
		<-process.Done()
		writer.Close()
	}()
	line, _ := bufio.NewReader(reader).ReadString('\n')
	if _, err := fmt.Sscanf(line, "device %s", &device); err != nil {
		return process, "", fmt.Errorf("a first pod could not write to the shared volume: %q", line)
	}
	return process, device, nil
}
