package install

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/e2e/harness"
)

func TestTheDebIsWellFormed(t *testing.T) {
	t.Parallel()
	u, deb := newUser(t), released(t, "ghosty_VERSION_ARCH.deb")
	want := "Package: ghosty\nVersion: " + api.Version + "\nArchitecture: " + runtime.GOARCH + "\n"
	if got := u.run(`dpkg-deb --field "$1" Package Version Architecture`, deb); got != want {
		t.Errorf("its fields are:\n%s", got)
	}
	for line := range strings.Lines(u.run(`dpkg-deb --contents "$1"`, deb)) {
		mode, owner := strings.Fields(line)[0], strings.Fields(line)[1]
		if owner != "root/root" || !strings.HasSuffix(mode, "r--r--") && !strings.HasSuffix(mode, "r-xr-x") {
			t.Errorf("it has %s", line)
		}
	}
}

// inThrowawayRoot runs a script in an overlay of this machine's files, with a package at /tmp/ghosty.deb.
// The overlay is in memory, in namespaces of its own. Its /run is empty, so nothing in it can reach this machine's systemd.
const inThrowawayRoot = `
	mkdir overlay
	mount -t tmpfs tmpfs overlay
	cd overlay
	mkdir changes work root
	mount -t overlay -o lowerdir=/,upperdir=changes,workdir=work overlay root
	mount -t tmpfs tmpfs root/run
	mount -t tmpfs tmpfs root/tmp
	mount -t proc proc root/proc
	mount --rbind /dev root/dev
	cp "$1" root/tmp/ghosty.deb
	cp "$2" root/tmp/script
	exec chroot root env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin sh -eux /tmp/script`

func TestTheDebInstallsUpgradesAndIsRemoved(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 && os.Getenv("CI") == "" {
		t.Skip("only root can install a package, even in a throwaway root")
	}
	script, err := filepath.Abs("testdata/deb.sh")
	harness.Check(t, err)
	newUser(t).run(`unshare --mount --net --pid --fork sh -ec "$@"`, inThrowawayRoot, "sh", released(t, "ghosty_VERSION_ARCH.deb"), script)
}
