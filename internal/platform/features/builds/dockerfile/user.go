package dockerfile

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/ghosty/ghosty/internal/problem"
)

// maxID leaves the higher ids to the sandbox.
const maxID = 1<<30 - 1

type user struct {
	uid, gid int
	home     string
}

// findUser reads a USER, which is a name or a number, and may have a group after a colon.
func findUser(files *tree, text string) (user, error) {
	name, group, _ := strings.Cut(text, ":")
	name = cmp.Or(name, "0")
	uid, gid, found := name, cmp.Or(group, "0"), user{home: "/"}
	if name == "root" || name == "0" {
		uid, found.home = "0", "/root"
	}
	if fields := files.account("/etc/passwd", name); len(fields) > 5 {
		uid, gid, found.home = fields[2], cmp.Or(group, fields[3]), fields[5]
	}
	if fields := files.account("/etc/group", gid); fields != nil {
		gid = fields[2]
	}
	var uidErr, gidErr error
	found.uid, uidErr = strconv.Atoi(uid)
	found.gid, gidErr = strconv.Atoi(gid)
	if uidErr != nil || gidErr != nil || min(found.uid, found.gid) < 0 || max(found.uid, found.gid) > maxID {
		return found, problem.Errorf("The image has no user %s.", quoted(text)).Then("Add it with RUN useradd above the USER line, or remove that line.")
	}
	return found, nil
}

// account returns the fields of the line of /etc/passwd or /etc/group that has a name or a number, or nil.
func (t *tree) account(file, name string) []string {
	for line := range strings.Lines(t.text(file)) {
		if fields := strings.Split(strings.TrimSpace(line), ":"); len(fields) > 2 && (fields[0] == name || fields[2] == name) {
			return fields
		}
	}
	return nil
}

// text is empty for a file that cannot be read.
func (t *tree) text(name string) string {
	real, _ := t.resolve(name)
	text, _ := readSmall(t.FS, relative(real))
	return string(text)
}
