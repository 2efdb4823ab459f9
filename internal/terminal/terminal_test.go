package terminal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/api"
)

const hostile = "a\x1b]0;title\a\x1b[2J\u009b31m\r\u202eb"

func capture(asJSON bool) (*Terminal, *strings.Builder) {
	var out strings.Builder
	return &Terminal{Out: &out, Err: &out, JSON: asJSON}, &out
}

func TestUsersTextCannotSteerTheTerminal(t *testing.T) {
	for _, asJSON := range []bool{false, true} {
		term, out := capture(asJSON)
		term.Status(hostile)
		term.Event("log", map[string]string{"line": hostile}, hostile)
		term.Result(map[string]string{"name": hostile}, func() { term.Table(nil, [][]string{{hostile}}) })
		term.Fail(&api.Error{Message: hostile, Next: hostile, LogTail: []string{hostile}})
		if strings.ContainsAny(out.String(), "\x1b\a\u009b\r\u202e") {
			t.Errorf("printed %q", out)
		}
	}
}

func TestJSONKeepsTextExact(t *testing.T) {
	var result struct {
		OK   bool
		Name string
	}
	if err := json.Unmarshal(Success(map[string]string{"name": hostile}), &result); err != nil || !result.OK || result.Name != hostile {
		t.Errorf("%+v, %v", result, err)
	}
	if got := string(Success(api.None{})); got != `{"ok":true}` {
		t.Errorf("an empty result is %s", got)
	}
}

func TestACellCannotForgeARow(t *testing.T) {
	term, out := capture(false)
	term.Table([]string{"APP", "OWNER"}, [][]string{{"\x1b[31mexpenses\nfake\trow", "me"}})
	if want := "APP                OWNER\nexpenses fake row  me\n"; out.String() != want {
		t.Errorf("printed %q, want %q", out, want)
	}
}

func TestEachFailureHasACodeANextStepAndAnExitStatus(t *testing.T) {
	for _, c := range []struct {
		err    error
		code   api.Code
		status int
	}{
		{errors.New("disk on fire"), CodeFailed, 1},
		{fmt.Errorf("wait: %w", context.Canceled), CodeCancelled, 1},
		{fmt.Errorf("call: %w", api.NotSignedIn()), api.CodeNotSignedIn, 1},
		{Usagef("No.").Then("Read the help."), CodeUsage, 2},
		{api.Errorf(api.CodeCLIOutdated, "Old.").Then("Upgrade."), api.CodeCLIOutdated, 3},
	} {
		term, out := capture(true)
		var failure api.Error
		status := term.Fail(c.err)
		json.Unmarshal([]byte(out.String()), &failure)
		if status != c.status || failure.Code != c.code || failure.Next == "" || !strings.HasPrefix(out.String(), `{"ok":false,`) {
			t.Errorf("%v: status %d, printed %s", c.err, status, out)
		}
	}
}

func TestAHiddenAnswerTakesAWholePaste(t *testing.T) {
	for typed, want := range map[string]string{"secrex\x7ft\r": "secret\n", "BEGIN\rkey\rEND\r": "BEGIN\nkey\nEND\n"} {
		keyboard, keys := io.Pipe()
		go io.WriteString(keys, typed)
		if got, err := readHidden(keyboard); got != want {
			t.Errorf("%q gave %q, %v", typed, got, err)
		}
		keys.Close()
	}
	if _, err := readHidden(strings.NewReader("half\x03")); !errors.Is(err, context.Canceled) {
		t.Errorf("Ctrl-C gave %v", err)
	}
}
