package bench

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/vishvananda/netns"

	"github.com/ghosty/ghosty/e2e/harness"
)

const (
	dockerName = "`git push`, BuildKit and `docker run`"
	// Docker's network leads nowhere, so its base image has every package in npm's cache. That spares it each download.
	dockerfile = `FROM base
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --cache /npm --offline --no-audit --no-fund --no-update-notifier
COPY . .
ENV PORT=8080 NODE_ENV=production
CMD ["node", "server.js"]
`
	deployHook = `#!/bin/sh -e
git --work-tree=../checkout checkout -qf main
docker build -q $BUILD_FLAGS -t app ../checkout
docker run -d --name app -p 8080:8080 app
`
)

// docker is a daemon in namespaces of its own.
type docker struct {
	env []string
	// browser connects from the daemon's network, where containers publish their ports.
	browser *http.Client
	// base is the tar file of the image named base.
	base string
}

func startDocker(b *testing.B) docker {
	dir := b.TempDir()
	d := docker{env: []string{"DOCKER_HOST=unix://" + dir + "/socket", "DOCKER_CONFIG=" + dir, "DOCKER_BUILDKIT=1"}}
	daemon := command("..", "scripts/isolate bench/dockerd", d.env...)
	daemon.Stderr = os.Stderr
	started := inspect(b, serve(b, daemon))

	// The packages are fetched out here, where there is a network.
	base := filepath.Join(dir, "base")
	harness.Write(b, dir, express(manyPackages...).others)
	run(b, command(dir, npmInstall+" --cache "+base+"/npm "+strings.Join(smallPackages, " ")))
	run(b, command(dir, "npm ci --no-audit --cache "+base+"/npm")) // It asks the registry in another form.
	harness.Write(b, base, harness.Files{".npmrc": "registry=" + run(b, command(dir, "npm config get registry"))})
	run(b, command("..", "scripts/base-image "+base))
	run(b, command(base, "tar -cf ../base.tar ."))
	harness.Eventually(b, "Docker to start", func() bool { return command(dir, "docker version", d.env...).Run() == nil })
	run(b, command(dir, "docker import base.tar base", d.env...))

	d.base = dir + "/base.tar"

	network, err := netns.GetFromPid(int(descendants(started)[0].Pid))
	harness.Check(b, err)
	b.Cleanup(func() { network.Close() })
	d.browser = &http.Client{Transport: &http.Transport{DisableKeepAlives: true, DialContext: dialerIn(network)}}
	return d
}

func dialerIn(network netns.NsHandle) func(context.Context, string, string) (net.Conn, error) {
	return func(_ context.Context, protocol, address string) (net.Conn, error) {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		home, err := netns.Get()
		if err != nil {
			return nil, err
		}
		defer home.Close()
		if err := netns.Set(network); err != nil {
			return nil, err
		}
		conn, err := net.Dial(protocol, address)
		return conn, errors.Join(err, netns.Set(home))
	}
}

// host gives an app a repository that builds and runs what is pushed to it. Push times an edit, to its new answer.
func (d docker) host(b *testing.B, a *app) (push func(buildFlags string) time.Duration) {
	server := b.TempDir()
	run(b, command(server, "git init -q --bare repository"))
	harness.Check(b, os.Mkdir(server+"/checkout", 0o755))
	harness.Check(b, os.WriteFile(server+"/repository/hooks/post-receive", []byte(deployHook), 0o755))
	harness.Write(b, a.dir, harness.Files{"Dockerfile": dockerfile, ".gitignore": "node_modules\n"})
	run(b, command(a.dir, "git init -q -b main"))

	return func(buildFlags string) time.Duration {
		defer func() { run(b, command(a.dir, "docker rm -f app", d.env...)) }()
		return timed(func() {
			message := a.edit()
			run(b, command(a.dir, "git add ."))
			run(b, command(a.dir, "git -c user.name=Owner -c user.email=owner@example.com commit -qm Edit"))
			output := run(b, command(a.dir, "git push -q "+server+"/repository main", append(d.env, "BUILD_FLAGS="+buildFlags)...))
			// A hook that fails does not fail its push. One that works prints the image's id and the container's.
			if strings.Count(output, "\n") != 2 {
				b.Fatalf("Docker failed:\n%s", output)
			}
			await(b, d.browser, "http://127.0.0.1:8080", message)
		})
	}
}
