package apps

import (
	"fmt"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/infra/hosts"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

func TestADecisionLastsOnlyWhileTheAppAsksForTheSame(t *testing.T) {
	ctx, db := t.Context(), storetest.SQLite(t)
	workspace := storetest.Workspace(t, db, "acme")
	admin := storetest.Member(t, db, workspace, "admin@example.com", store.RoleAdmin)
	call := &ops.Call{Caller: ops.Caller{Person: admin}, Workspace: workspace, App: storetest.App(t, db, workspace, "shop", admin)}
	s := New(db, hosts.Names{}, nil)

	deploy := func(access appconfig.Access, paths ...string) {
		storetest.Check(t, db.SetAppConfig(ctx, call.App.ID, appconfig.Config{Access: access, PublicPaths: paths}))
	}
	decided := func(_ api.None, err error) { storetest.Check(t, err) }
	expect := func(when, want string) {
		t.Helper()
		list, err := s.listPublicRequests(ctx, call, api.None{})
		storetest.Check(t, err)
		got := fmt.Sprintf("waiting %s, denied %s, public %s", opened(list.Requests), opened(list.Denied), opened(list.Approved))
		if got != want {
			t.Fatalf("%s: %s; want %s", when, got, want)
		}
	}
	wholeApp := api.PublicDecisionInput{WholeApp: true}

	if _, err := s.approvePublic(ctx, call, wholeApp); api.CodeOf(err) != api.CodeNotFound {
		t.Errorf("approving what is not asked for: %v", err)
	}
	deploy(appconfig.AccessPublic)
	expect("approved before it asked", "waiting app, denied none, public none")
	decided(s.approvePublic(ctx, call, wholeApp))
	deploy(appconfig.AccessPublic)
	expect("approved, and deployed again", "waiting none, denied none, public app")

	deploy(appconfig.AccessWorkspace, "/hooks")
	expect("narrowed to a path", "waiting none, denied none, public [/hooks]")
	deploy(appconfig.AccessWorkspace, "/hooks", "/admin")
	expect("with another path", "waiting [/admin], denied none, public [/hooks]")
	decided(s.denyPublic(ctx, call, api.PublicDecisionInput{Paths: []string{"/admin"}}))
	expect("with that path denied", "waiting none, denied [/admin], public [/hooks]")

	deploy(appconfig.AccessPublic)
	expect("public again", "waiting app, denied none, public none")
	decided(s.denyPublic(ctx, call, wholeApp))
	expect("denied", "waiting none, denied app, public none")
	deploy(appconfig.AccessWorkspace, "/hooks")
	expect("asking for less than was denied", "waiting [/hooks], denied none, public none")

	deploy(appconfig.AccessPublic)
	decided(s.denyPublic(ctx, call, wholeApp))
	decided(s.approvePublic(ctx, call, wholeApp))
	expect("approved after all", "waiting none, denied none, public app")
	if _, err := s.denyPublic(ctx, call, wholeApp); api.CodeOf(err) != api.CodeInvalidInput {
		t.Errorf("denying what another admin has approved: %v", err)
	}
	decided(s.revokePublic(ctx, call, api.AppRef{}))
	expect("withdrawn", "waiting none, denied app, public none")
}

func opened(requests []api.PublicRequest) string {
	switch {
	case len(requests) == 0:
		return "none"
	case requests[0].WholeApp:
		return "app"
	}
	return fmt.Sprint(requests[0].Paths)
}
