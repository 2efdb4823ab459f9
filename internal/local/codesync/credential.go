package codesync

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/ghosty/ghosty/client"
)

// HelperCommand is the hidden subcommand of ghosty that git runs for a clone's credentials.
const HelperCommand = "git-credential"

// runGhosty is a line of shell that runs this program, or the installed one once this one has moved.
// Git runs it with sh on Windows too.
func runGhosty(subcommand string) string {
	self, _ := os.Executable()
	quoted := "'" + strings.ReplaceAll(filepath.ToSlash(self), "'", `'\''`) + "'"
	return fmt.Sprintf(`p=%s; test -x "$p" || p=ghosty; PATH="$PATH:$HOME/.ghosty/bin"; "$p" %s "$@"`, quoted, subcommand)
}

func helperScript() string { return "!f() { " + runGhosty(HelperCommand) + "; }; f" }

// AnswerGit speaks git's credential protocol. It gives out the client's token only for the client's own server,
// and stores nothing, so a clone holds no token and signing out ends its access.
func AnswerGit(c *client.Client, action string, request io.Reader, answer io.Writer) error {
	asked := map[string]string{}
	for lines := bufio.NewScanner(request); lines.Scan() && lines.Text() != ""; {
		key, value, _ := strings.Cut(lines.Text(), "=")
		asked[key] = value
	}
	if action != "get" || !strings.EqualFold(asked["protocol"]+"://"+asked["host"], c.Server) {
		return nil
	}
	_, err := fmt.Fprintf(answer, "username=ghosty\npassword=%s\n", c.Token)
	return err
}
