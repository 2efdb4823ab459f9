package store_test

import (
	"testing"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
)

func TestOnlyOldAuditRecordsArePruned(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		ctx := t.Context()
		storetest.Check(t, db.Tx(ctx, func(q *store.Queries) (err error) {
			for n := 0; n < 1100 && err == nil; n++ {
				err = q.Audit(ctx, store.AuditRecord{Operation: "old"})
			}
			return err
		}))
		time.Sleep(2 * time.Millisecond)
		before := store.Now()
		storetest.Check(t, db.Audit(ctx, store.AuditRecord{Operation: "new"}))
		storetest.Check(t, db.KeepRoom(ctx))
		storetest.Check(t, db.PruneAudit(ctx, before))
		if left, err := db.AuditRecords(ctx, "", store.AuditFilter{}, 10); err != nil || len(left) != 1 || left[0].Operation != "new" {
			t.Errorf("left: %+v (%v)", left, err)
		}
	})
}
