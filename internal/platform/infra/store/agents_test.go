package store_test

import (
	"errors"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
)

func TestAnAgentIsKeptWithItsSecretsUntilItIsDeleted(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		ctx := t.Context()
		workspace := storetest.Workspace(t, db, "acme")
		owner := storetest.Member(t, db, workspace, "owner@example.com", store.RoleOwner)
		app := storetest.App(t, db, workspace, "ledger", owner)
		coder := store.Agent{ID: "agent-1", WorkspaceID: workspace.ID, Name: "coder", OwnerID: owner.ID, AppID: app.ID}
		bare := store.Agent{ID: "agent-2", WorkspaceID: workspace.ID, Name: "bare", OwnerID: owner.ID}
		err := errors.Join(db.CreateAgent(ctx, coder), db.CreateAgent(ctx, bare))
		coder.Recipe.V, coder.Stage, coder.SealedBoxToken = api.Recipe{Command: "agent"}, store.AgentPreparing, []byte{0, 255}
		err = errors.Join(err, db.SaveAgent(ctx, coder), db.DeleteApp(ctx, app.ID))
		for _, value := range []string{"old", "new"} {
			err = errors.Join(err, db.PutAgentSecret(ctx, store.AgentSecret{AgentID: coder.ID, Name: "KEY", Sealed: []byte(value)}))
		}
		if err != nil {
			t.Fatal(err)
		}

		all, err := db.Agents(ctx, workspace.ID, "")
		if err != nil || len(all) != 2 || all[0].AppGone || !all[1].AppGone || all[1].App != "ledger" || all[1].Recipe.V.Command != "agent" {
			t.Errorf("listed %+v, %v", all, err)
		}
		if unfinished, err := db.UnfinishedAgents(ctx); err != nil || len(unfinished) != 1 || string(unfinished[0].SealedBoxToken) != "\x00\xff" {
			t.Errorf("unfinished: %+v, %v", unfinished, err)
		}
		if secrets, err := db.AgentSecrets(ctx, coder.ID); err != nil || len(secrets) != 1 || string(secrets[0].Sealed) != "new" {
			t.Errorf("secrets: %+v, %v", secrets, err)
		}
		bare.ID = "agent-3"
		if err := db.CreateAgent(ctx, bare); !errors.Is(err, store.ErrExists) {
			t.Errorf("a repeated name: %v", err)
		}
		if err := db.DeleteAgent(ctx, coder.ID); err != nil {
			t.Fatal(err)
		}
		if _, err := db.AgentNamed(ctx, workspace.ID, "coder"); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("after deletion: %v", err)
		}
	})
}
