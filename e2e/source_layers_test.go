package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ghosty/ghosty/e2e/harness"
)

func TestAFolderThatIsRenamedAndRenamedBackKeepsItsDependencies(t *testing.T) {
	t.Parallel()
	owner := harness.Quickstart(t).Owner
	dir, url := owner.Deploy("renamed", harness.Files{
		"package.json":         `{"scripts": {"start": "node api/server.js"}}`,
		"api/package.json":     `{"dependencies": {"word": "file:lib"}}`,
		"api/lib/package.json": `{"name": "word", "version": "1.0.0"}`,
		"api/lib/index.js":     `module.exports = "hello"`,
		"api/server.js":        harness.NodeServer(`res.end(require("word"))`),
	})
	harness.Check(t, os.Rename(filepath.Join(dir, "api"), filepath.Join(dir, "old")))
	owner.Run(dir, "deploy")
	harness.Check(t, os.Rename(filepath.Join(dir, "old"), filepath.Join(dir, "api")))
	owner.OK(dir, "deploy")
	harness.Serves(t, url, "hello")
}
