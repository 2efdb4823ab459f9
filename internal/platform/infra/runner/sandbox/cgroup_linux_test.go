package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"testing"
)

// fakeCgroups makes a folder that looks like /sys/fs/cgroup, with the given files.
func fakeCgroups(t *testing.T, files map[string]string) string {
	root := t.TempDir()
	for name, content := range files {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		check(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o644))
	}
	return root
}

func TestVersion1IsUsedWhereItHasTheMemoryController(t *testing.T) {
	root := fakeCgroups(t, map[string]string{"memory/service/tasks": "", "pids/tasks": "", "cpu,cpuacct/tasks": ""})
	version, parents := findCgroups(root, "4:memory:/service\n3:pids:/\n2:cpu,cpuacct:/\n0::/service\n")
	want := map[string]string{"memory": root + "/memory/service", "pids": root + "/pids", "cpu": root + "/cpu,cpuacct"}
	if version.unified || !maps.Equal(parents, want) {
		t.Errorf("%s in %v", version.name, parents)
	}
}

func TestVersion2GoesBesideAGroupThatCannotHoldOthers(t *testing.T) {
	root := fakeCgroups(t, map[string]string{"slice/cgroup.subtree_control": "cpu memory pids\n", "slice/terminal/cgroup.procs": "1\n2\n"})
	if version, parents := findCgroups(root, "0::/slice/terminal\n"); !version.unified || parents["memory"] != root+"/slice" {
		t.Errorf("%s in %v", version.name, parents)
	}
	if _, parents := findCgroups(root, "0::/elsewhere/terminal\n"); parents["memory"] != "" {
		t.Errorf("without controllers, found %v", parents)
	}
}
