package server

import (
	"context"

	"github.com/ghosty/ghosty/internal/platform/features/identity"
	"github.com/ghosty/ghosty/internal/platform/infra/datadir"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// SignInLink returns a one-time link that signs a person in to the console. The server may be running or not.
func SignInLink(ctx context.Context, config Config, email string) (string, error) {
	folder := datadir.At(config.Data)
	if format, err := folder.InspectUsed(ctx, config.DatabaseURL); err != nil {
		return "", err
	} else if format < store.LatestFormat() {
		// Migrating would pull the store from under a server of the version before.
		return "", cannotStart("The data in %s is an older version's.", folder).Then("Start or restart the server with this version first.")
	}
	record, err := folder.ReadRecord()
	if err != nil {
		return "", err
	}
	db, err := folder.OpenStore(ctx, config.DatabaseURL)
	if err != nil {
		return "", err
	}
	defer db.Close()
	return identity.New(db, record.Names).SignInLink(ctx, email)
}

// Revert puts a safety copy in the place of a stopped server's store, and returns where it kept what was there.
func Revert(ctx context.Context, config Config, file string) (kept string, err error) {
	return datadir.At(config.Data).Revert(ctx, config.DatabaseURL, file)
}
