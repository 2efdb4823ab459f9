package code_test

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/features/code"
	"github.com/ghosty/ghosty/internal/platform/infra/hosts"
	"github.com/ghosty/ghosty/internal/platform/infra/locks"
	"github.com/ghosty/ghosty/internal/platform/infra/repos"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
	"github.com/ghosty/ghosty/internal/platform/ops"
	"github.com/ghosty/ghosty/internal/redact"
)

func TestACollaboratorReadsAnAppsCodeAndNoOtherAppsCommit(t *testing.T) {
	db := storetest.SQLite(t)
	workspace := storetest.Workspace(t, db, "demo")
	owner := storetest.Member(t, db, workspace, "owner@example.com", store.RoleMember)
	caller := ops.Caller{Person: owner, Via: ops.ViaDevice, WorkspaceID: workspace.ID}
	app := api.AppRef{AppID: storetest.App(t, db, workspace, "app", owner).ID}
	empty := api.AppRef{AppID: storetest.App(t, db, workspace, "empty", owner).ID}
	repositories, err := repos.Open(t.TempDir(), new(locks.Set))
	storetest.Check(t, err)
	registry := ops.NewRegistry(db)
	code.Bind(registry, repositories, hosts.Names{}, func(context.Context, string) (*redact.Redactor, error) { return nil, nil })

	var head string
	for _, text := range []string{"old\n", "new\n"} {
		files := fstest.MapFS{"bin/run": {Data: []byte(text), Mode: 0o755}, "link": {Data: []byte("bin/run"), Mode: fs.ModeSymlink}}
		tree, pack, err := repos.Pack(files)
		storetest.Check(t, err)
		incoming, err := repositories.Receive(t.Context(), app.AppID, repos.Change{Source: api.Source{Tree: tree, Base: head}, Pack: pack, AuthorEmail: owner.Email})
		storetest.Check(t, err)
		commit, err := incoming.Commit(t.Context())
		storetest.Check(t, err)
		incoming.Close()
		head = commit.ID
	}

	changes, err := ops.Invoke(t.Context(), registry, caller, api.GetChanges, api.GetChangesInput{AppRef: app, To: head})
	if err != nil || fmt.Sprint(changes.Files) != "[{bin/run modified}]" || !strings.Contains(changes.Patch, "-old\n+new\n") {
		t.Errorf("changes: %+v, %v", changes, err)
	}
	download, err := ops.Invoke(t.Context(), registry, caller, api.DownloadCode, api.DownloadCodeInput{AppRef: app})
	storetest.Check(t, err)
	defer download.Body.Close()
	uncompressed, err := gzip.NewReader(download.Body)
	storetest.Check(t, err)
	archive, listing := tar.NewReader(uncompressed), ""
	for header, err := archive.Next(); err != io.EOF; header, err = archive.Next() {
		storetest.Check(t, err)
		content, _ := io.ReadAll(archive)
		listing += fmt.Sprintf("%s %o %s%s", header.Name, header.Mode, content, header.Linkname)
	}
	if listing != "bin/run 755 new\nlink 777 bin/run" {
		t.Errorf("archive: %q", listing)
	}

	if list, err := ops.Invoke(t.Context(), registry, caller, api.ListFiles, api.ListFilesInput{AppRef: empty}); err != nil || len(list.Files) > 0 {
		t.Errorf("an app with no code: %+v, %v", list, err)
	}
	for _, commit := range []string{head, "main", "--output=x"} {
		_, err := ops.Invoke(t.Context(), registry, caller, api.GetChanges, api.GetChangesInput{AppRef: empty, To: commit})
		if api.CodeOf(err) != api.CodeNotFound {
			t.Errorf("%s: %v", commit, err)
		}
	}
}
