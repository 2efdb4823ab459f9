// Package chat tests /mcp as assistants with no shell and no folder use it.
package chat

import (
	"testing"

	"github.com/ghosty/ghosty/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

type args = harness.Args

const (
	builder   = "builder@example.com"
	colleague = "colleague@example.com"
)

func files(app string, edits ...args) args { return args{"app": app, "files": edits} }

func whole(path, content string) args { return args{"path": path, "content": content} }

func replace(path, old, replacement string) args {
	return args{"path": path, "old": old, "new": replacement}
}

// goLive deploys a draft, which must work.
func goLive(t *testing.T, a *harness.Assistant, app string) harness.Result {
	t.Helper()
	result := a.Ship("deploy_app", args{"app": app})
	result.Has(t, "status", "live")
	return result
}
