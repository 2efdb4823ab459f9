package task

import (
	"context"
	"os"
	"path/filepath"

	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/migrate"
)

// dumpSample is dump, less the rows of large tables. It writes nothing for a database with no rows.
func dumpSample(ctx context.Context, database migrate.Database, folder, name string) (migrate.Sample, error) {
	sample, err := database.PlanSample(ctx)
	if err != nil || sample.Empty {
		return sample, err
	}
	if database.Engine == appconfig.SQLite && sample.Omitted != nil {
		if migrate.SampleSQLite(ctx, database.Source, filepath.Join(folder, name), sample.Omitted) == nil {
			return sample, nil
		}
		// A schema that needs one of the app's extensions can only be copied byte for byte.
		os.Remove(filepath.Join(folder, name))
		sample.Omitted = nil
	}
	_, err = dump(ctx, database, folder, name, sample.Omitted...)
	return sample, err
}
