package store_test

import (
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
)

func TestAGrantAndItsUseBelongToOneAppOfOneWorkspace(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		ctx, acme, other := t.Context(), storetest.Workspace(t, db, "acme"), storetest.Workspace(t, db, "other")
		owner := storetest.Member(t, db, acme, "owner@example.com", store.RoleOwner)
		app, sibling, outsider := storetest.App(t, db, acme, "a", owner), storetest.App(t, db, acme, "b", owner), storetest.App(t, db, other, "a", owner)
		storetest.Check(t, db.SaveIntegration(ctx, store.Integration{ID: "int", WorkspaceID: acme.ID, Name: "crm", Credential: []byte{1}, TestCredential: []byte{}}))
		storetest.Check(t, db.RequestConnection(ctx, store.Connection{ID: "conn", CallerID: app.ID, TargetID: "int"}))
		storetest.Check(t, db.LimitConnection(ctx, "conn", api.CallLimits{DailyCalls: 7}))

		if grant, err := db.Grant(ctx, app.ID, "crm"); err != nil || !grant.Asked || grant.Limits.V.DailyCalls != 7 {
			t.Errorf("the app that asked: %+v, %v", grant, err)
		}
		if grant, err := db.Grant(ctx, sibling.ID, "crm"); err != nil || grant.Asked {
			t.Errorf("another app: %+v, %v", grant, err)
		}
		if _, err := db.Grant(ctx, outsider.ID, "crm"); err != store.ErrNotFound {
			t.Errorf("another workspace: %v", err)
		}
		if listed, err := db.AppConnections(ctx, app.ID); err != nil || len(listed) != 1 || listed[0].Target != "crm" {
			t.Errorf("its connections: %+v, %v", listed, err)
		}
		if policies, err := db.IntegrationPolicies(ctx, acme.ID); err != nil || !policies.People || policies.DailyMail == 0 {
			t.Errorf("the defaults: %+v, %v", policies, err)
		}

		for _, day := range []int64{1, 2, 2} {
			storetest.Check(t, db.AddUse(ctx, store.UseKey{IntegrationID: "int", AppID: app.ID, Day: day}, store.Use{Calls: 3}))
		}
		if calls, err := db.CallsMade(ctx, store.UseKey{IntegrationID: "int", AppID: app.ID, Day: 3}); err != nil || calls != 0 {
			t.Errorf("a new day starts with %d calls: %v", calls, err)
		}
		if use, err := db.UseByApp(ctx, acme.ID, "int", 1, 2); err != nil || len(use) != 1 || use[0].Calls != 9 || use[0].CallsToday != 6 {
			t.Errorf("its use: %+v, %v", use, err)
		}
	})
}
