package blocks

import (
	"context"
	"encoding/json"
	"os"
	"slices"
)

// A transaction's journal takes about as much room as it frees. So the first deletes few changes, and each next twice as many.
const firstBatch, largestBatch = 16, 1024

// Prune frees whatever neither the given versions nor the newest one needs. It is safe to cut short and repeat.
func Prune(ctx context.Context, archive string, keep []int64) error {
	if err := os.RemoveAll(archive + damagedSuffix); err != nil {
		return err
	}
	db, err := open(ctx, archive)
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.ExecContext(ctx, `
		DELETE FROM versions WHERE version < (SELECT max(version) FROM versions) AND version NOT IN (SELECT value FROM json_each(?))`, asJSON(keep))
	if err != nil {
		return err
	}
	for _, needless := range []string{
		// Changes that the next one replaced before any version that is left.
		`SELECT c.rowid FROM changes c WHERE EXISTS (
			SELECT 1 FROM changes WHERE file = c.file AND number = c.number AND version > c.version
				AND version <= (SELECT min(v.version) FROM versions v WHERE v.version >= c.version))`,
		// Then removals of what is no longer there to remove.
		`SELECT c.rowid FROM changes c WHERE data IS NULL
			AND NOT EXISTS (SELECT 1 FROM changes WHERE file = c.file AND number = c.number AND version < c.version)`,
	} {
		var id int64
		var ids []int64
		rows, err := db.QueryContext(ctx, needless)
		if err := eachRow(rows, err, []any{&id}, func() error { ids = append(ids, id); return nil }); err != nil {
			return err
		}
		slices.Sort(ids)
		for size := firstBatch; len(ids) > 0; size = min(2*size, largestBatch) {
			batch := ids[:min(size, len(ids))]
			ids = ids[len(batch):]
			if _, err := db.ExecContext(ctx, "DELETE FROM changes WHERE rowid IN (SELECT value FROM json_each(?))", asJSON(batch)); err != nil {
				return err
			}
		}
	}
	_, err = db.ExecContext(ctx, "DELETE FROM files WHERE latest IS NULL AND NOT EXISTS (SELECT 1 FROM changes WHERE file = files.id)")
	return err
}

func asJSON(numbers []int64) string {
	text, _ := json.Marshal(append([]int64{}, numbers...))
	return string(text)
}
