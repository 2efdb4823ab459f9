package harness

import (
	"os"
	"os/exec"
	"testing"
)

// InOwnNetwork reports whether the test is in a network namespace of its own, whose only addresses are loopback and
// the one given. If not, it has just run the test again in one, and the caller returns.
func InOwnNetwork(t *testing.T, address string) bool {
	t.Helper()
	if os.Getenv(binaryVariable) != "" {
		return true
	}
	const script = `PATH=$PATH:/usr/sbin; ip link set lo up; ip address add "$0/32" dev lo; exec "$@"`
	args := []string{"--net", "sh", "-ec", script, address, os.Args[0], "-test.run=^" + t.Name() + "$"}
	if os.Getuid() != 0 {
		args = append([]string{"--map-root-user"}, args...)
	}
	cmd := exec.CommandContext(t.Context(), "unshare", args...)
	cmd.Env = append(os.Environ(), binaryVariable+"="+Binary(t), "GHOSTY_TEST_FLAGS=") // No cluster can be reached from there.
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	return false
}
