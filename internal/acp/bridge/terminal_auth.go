package bridge

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ghosty/ghosty/internal/acp/wire"
)

// An agent may offer a way to sign in that the editor carries out by running a command on its own computer, with
// the agent's choice of arguments and variables. An older form, in _meta, names the program too.
const (
	terminalAuthCapability = "auth.terminal"
	terminalAuthMeta       = "terminal-auth"
)

// withoutTerminalAuth takes those ways out of a reply, since turning the capability off only asks for none.
func (r *rewriter) withoutTerminalAuth(reply []byte) (edits []edit) {
	if r.share.terminal || !bytes.Contains(reply, []byte("minal")) && !bytes.Contains(reply, []byte(`\u00`)) {
		return nil
	}
	root := wire.Parse(reply)
	for _, methods := range append(everyAt(root, "result", "authMethods"), everyAt(root, "error", "data", "authMethods")...) {
		var kept []string
		offered := methods.Array()
		for _, method := range offered {
			if !runsInTerminal(method) {
				kept = append(kept, method.Raw)
			}
		}
		if len(kept) < len(offered) {
			r.reporter.print(terminalAuthWithheld.with())
			edits = append(edits, edit{methods, jsonArray(kept)})
		}
	}
	return edits
}

func runsInTerminal(method gjson.Result) bool {
	isTerminal := func(kind gjson.Result) bool { return kind.Str == "terminal" }
	return slices.ContainsFunc(everyAt(method, "type"), isTerminal) || len(everyAt(method, "_meta", terminalAuthMeta)) > 0
}

// everyAt returns each value that some parser would find at a path: they differ over repeated keys and letter case.
func everyAt(value gjson.Result, path ...string) (found []gjson.Result) {
	if len(path) == 0 {
		return []gjson.Result{value}
	}
	value.ForEach(func(key, member gjson.Result) bool {
		if strings.EqualFold(key.Str, path[0]) {
			found = append(found, everyAt(member, path[1:]...)...)
		}
		return true
	})
	return found
}
