// Package runnertest gives tests a real runner, and holds the conformance suite that every runner must pass.
package runnertest

import (
	"bytes"
	"io/fs"
	"iter"
	"maps"
	"net"
	"net/netip"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/disk"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/sandbox"
)

// New returns a sandbox runner that can reach the host's package registries, and closes it when the test ends.
func New(t testing.TB) runner.Runner {
	t.Helper()
	r, err := sandbox.New(sandbox.Options{Dir: Dir(t), AllowNetworks: RegistryNetworks()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	return r
}

// Dir is t.TempDir, for a folder in which processes may leave read-only folders.
func Dir(t testing.TB) string {
	dir := t.TempDir()
	t.Cleanup(func() { disk.RemoveTree(dir) })
	return dir
}

// RegistryNetworks returns the addresses of the npm registry and the Go proxies that the host is set up to use.
// They need allowing where they are private mirrors.
func RegistryNetworks() []netip.Prefix { return slices.Clone(registryNetworks()) }

var registryNetworks = sync.OnceValue(func() []netip.Prefix {
	npm, _ := exec.Command("npm", "config", "get", "registry").Output()
	proxies, _ := exec.Command("go", "env", "GOPROXY").Output()
	separator := func(r rune) bool { return strings.ContainsRune(",|\r\n", r) }

	var networks []netip.Prefix
	for _, setting := range strings.FieldsFunc(string(npm)+string(proxies), separator) {
		registry, err := url.Parse(setting)
		if err != nil || registry.Hostname() == "" {
			continue
		}
		addresses, _ := net.LookupHost(registry.Hostname())
		for _, text := range addresses {
			if address, err := netip.ParseAddr(text); err == nil {
				networks = append(networks, netip.PrefixFrom(address, address.BitLen()))
			}
		}
	}
	return networks
})

// NodeTools returns the host's Node.js.
func NodeTools(t testing.TB) []runner.Tool {
	t.Helper()
	node, err := exec.Command("node", "--print", "process.execPath").Output()
	if err != nil {
		t.Fatalf("find Node.js: %v", err)
	}
	bin := filepath.Dir(strings.TrimSpace(string(node)))
	return []runner.Tool{{Root: filepath.Dir(bin), Bin: bin}}
}

// Deleted, as a file's content in Entries, deletes the file.
const Deleted = "\x00deleted"

// Entries turns paths and contents into entries. A content that starts with "#!" is executable,
// and one that starts with "-> " is a symbolic link to the rest.
func Entries(files map[string]string) iter.Seq2[runner.Entry, error] {
	return func(yield func(runner.Entry, error) bool) {
		for _, path := range slices.Sorted(maps.Keys(files)) {
			content, isLink := strings.CutPrefix(files[path], "-> ")
			entry := runner.Entry{Path: path, Mode: 0o644, Content: strings.NewReader(content), Deleted: content == Deleted}
			if isLink {
				entry.Mode = fs.ModeSymlink
			} else if strings.HasPrefix(content, "#!") {
				entry.Mode = 0o755
			}
			if !yield(entry, nil) {
				return
			}
		}
	}
}

// WriteLayer makes a layer of files, given as for Entries.
func WriteLayer(t testing.TB, layers runner.Layers, owner, layer string, files map[string]string) {
	t.Helper()
	if err := layers.WriteLayer(t.Context(), owner, layer, Entries(files)); err != nil {
		t.Fatal(err)
	}
}

// Run runs a process to its end, and returns its output and errors together.
func Run(t testing.TB, r runner.Runner, spec runner.Spec) (string, runner.Exit) {
	t.Helper()
	var output bytes.Buffer
	spec.Stdout, spec.Stderr = &output, &output
	exit, err := runner.Run(t.Context(), r, spec)
	if err != nil {
		t.Fatalf("run %q: %v\n%s", spec.Command, err, &output)
	}
	return output.String(), exit
}
