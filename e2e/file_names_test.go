package e2e

import (
	"path/filepath"
	"testing"

	"github.com/ghosty/ghosty/e2e/harness"
)

func TestAFileWithALatin1NameIsListedDownloadedAndBackedUp(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	owner := p.Owner
	dir, address := owner.Deploy("letters", harness.Files{
		"app.config.json": `{"name": "letters", "access": "public", "fileStorage": true}`,
		"server.js": harness.NodeServer(`
			const fs = require('fs'), at = (name) => Buffer.from(process.env.GHOSTY_FILES_DIR + '/' + name, 'latin1')
			if (req.url == '/write') {
				fs.mkdirSync(at('año'))
				fs.writeFileSync(at('año/café.txt'), 'kept')
				fs.writeFileSync(at('año/cafè.txt'), 'too')
			}
			res.end(fs.existsSync(at('año/café.txt')) ? fs.readFileSync(at('año/café.txt')) : 'missing')`),
	})
	harness.Serves(t, address+"/write", "kept")

	expectResult(t, owner.OK(dir, "files", "list"), "files.0.path", `a\xF1o`)
	expectResult(t, owner.OK(dir, "files", "list", `a\xF1o`), "files.#", "2")
	rest := owner.OK(dir, "files", "list", `a\xF1o`, "--cursor", `caf\xE8.txt`)
	expectResult(t, rest, "files.0.path", `a\xF1o/caf\xE9.txt`)
	saved := t.TempDir()
	owner.OK(dir, "files", "download", rest.Get("files.0.path").String(), filepath.Join(saved, "letter"))
	if got := harness.Read(t, saved, "letter"); got != "kept" {
		t.Errorf("the download holds %q", got)
	}

	public, private := newKey(t)
	file, data := filepath.Join(saved, "platform.backup"), emptyPlace(t)
	owner.OK(dir, "server", "backup", file, "--data", p.Data, "--backup-recipient", public)
	p.Stop()
	owner.OK(dir, "server", "restore", file, "--data", data, "--identity", private)
	harness.Server(t, "--data", data, "--listen", boundTo(t, p, "listen"))
	harness.Serves(t, address, "kept")
}
