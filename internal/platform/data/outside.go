package data

import (
	"context"

	"github.com/ghosty/ghosty/internal/platform/data/postgres"
	"github.com/ghosty/ghosty/internal/platform/store"
)

// ExistsOutside reports whether a database is in the operator's cluster, where it may have outlived the server.
func (s *Service) ExistsOutside(ctx context.Context, database store.Dataset) (bool, error) {
	if database.Kind != store.KindPostgres {
		return false, nil
	}
	return s.Cluster.OperatorHas(ctx, postgres.Account{Name: accountName(database)})
}

// Unload removes what Load made.
func (s *Service) Unload(ctx context.Context, database store.Dataset) error {
	return s.destroy(ctx, database)
}
