//go:build unix

package datadir

import (
	"os"
	"syscall"
)

// CheckOwner keeps root from leaving files in the folder that the server's own user could not change.
func (d Dir) CheckOwner() error {
	info, err := os.Stat(string(d))
	if err != nil {
		return nil
	}
	owner := int(info.Sys().(*syscall.Stat_t).Uid)
	if os.Geteuid() != 0 || owner == 0 {
		return nil
	}
	// A server that runs as root may have been given someone else's folder.
	if info, err := os.Stat(d.Path(lockFile)); err == nil && info.Sys().(*syscall.Stat_t).Uid == 0 {
		return nil
	}
	return cannotStart("The data folder %s belongs to another user, who could not use what root writes there.", d).
		Then("Run the command as that user, as in `sudo -u '#%d' ghosty server …`.", owner)
}
