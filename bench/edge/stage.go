package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// stage is a temporary folder with the programs and apps, and the servers that run in it.
type stage struct {
	ctx     context.Context
	dir     string
	servers []*exec.Cmd
}

func newStage(ctx context.Context) (*stage, error) {
	source, err := os.ReadFile("bench/edge/app/main.go")
	if err != nil {
		return nil, fmt.Errorf("run this from the repository's root: %w", err)
	}
	dir, err := os.MkdirTemp("", "bench-edge")
	if err != nil {
		return nil, err
	}
	s := &stage{ctx: ctx, dir: dir}
	build := exec.CommandContext(ctx, "go", "build", "-o", s.path("bin")+"/", "./cmd/ghosty", "./bench/edge/app")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if err = run(build); err == nil {
		err = s.write(map[string]string{
			"app/main.go": string(source), "app/go.mod": "module app\n\ngo 1.22\n", "app/app.config.json": `{"name": "app"}`,
			"site/index.html": "<h1>Files</h1>", "site/app.config.json": `{"name": "site"}`,
			"site/small.css": strings.Repeat("x", 1<<10), "site/large.js": strings.Repeat("x", 100<<10),
		})
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *stage) path(name string) string { return filepath.Join(s.dir, name) }

func (s *stage) write(files map[string]string) error {
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(s.path(name)), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(s.path(name), []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// command has the stage as its home, so that it leaves the person's own sign-ins and settings alone.
func (s *stage) command(folder, program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(s.ctx, program, args...)
	command.Dir = s.path(folder)
	command.Env = append(os.Environ(), "HOME="+s.dir, "XDG_CONFIG_HOME=", "XDG_DATA_HOME=", "GHOSTY_SERVER=", "GHOSTY_TOKEN=")
	return command
}

func (s *stage) serve(server *exec.Cmd) error {
	if err := server.Start(); err != nil {
		return err
	}
	s.servers = append(s.servers, server)
	return nil
}

func (s *stage) close() {
	for _, server := range s.servers {
		server.Process.Signal(os.Interrupt)
		server.Wait()
	}
	os.RemoveAll(s.dir)
}

func run(command *exec.Cmd) error {
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("run %s: %w\n%s", command, err, output)
	}
	return nil
}
