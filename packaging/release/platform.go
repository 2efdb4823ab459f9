package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

var (
	programs      = []string{"ghosty", "ghosty-acp"}
	everyPlatform = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}
)

// platform is a system and a processor, as Go names them.
type platform struct{ system, processor string }

func (p platform) String() string { return p.system + "/" + p.processor }

func parsePlatforms(list string) (platforms []platform, err error) {
	for name := range strings.SplitSeq(list, ",") {
		name = strings.TrimSpace(name)
		if !slices.Contains(everyPlatform, name) {
			return nil, fmt.Errorf("there is no platform %q: choose from %s", name, strings.Join(everyPlatform, ", "))
		}
		system, processor, _ := strings.Cut(name, "/")
		platforms = append(platforms, platform{system, processor})
	}
	return platforms, nil
}

// executable is a program's file name.
func (p platform) executable(program string) string {
	if p.system == "windows" {
		return program + ".exe"
	}
	return program
}

// compile returns the programs by name.
func (p platform) compile(trim bool) (map[string]file, error) {
	dir, err := os.MkdirTemp("", "ghosty-release")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	compiler := exec.Command("go", "build", "-ldflags=-s -w", fmt.Sprintf("-trimpath=%t", trim), "-o", dir, "./cmd/...")
	compiler.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+p.system, "GOARCH="+p.processor)
	if output, err := compiler.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("compile for %s: %w\n%s", p, err, output)
	}
	built := map[string]file{}
	for _, program := range programs {
		content, err := os.ReadFile(filepath.Join(dir, p.executable(program)))
		if err != nil {
			return nil, err
		}
		built[program] = executable(content)
	}
	return built, nil
}
