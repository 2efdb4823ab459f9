package backup

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/ghosty/ghosty/internal/platform/infra/runner/process"
)

func TestNoServerRemovesALayerWhileAnotherTakesABackup(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	shared, err := process.New(dir)
	if err != nil {
		t.Fatal(err)
	}
	one, other := &Layers{Layers: shared, LockFile: filepath.Join(dir, "lock")}, &Layers{Layers: shared, LockFile: filepath.Join(dir, "lock")}
	expect := func(kept bool) {
		t.Helper()
		err := errors.Join(other.WriteLayer(ctx, "app", "old", nil), other.RemoveLayer(ctx, "app", "old"))
		if has, _ := other.HasLayer(ctx, "app", "old"); has != kept || err != nil {
			t.Errorf("the layer is kept: %v (%v)", has, err)
		}
	}

	expect(false)
	endFirst, firstErr := one.hold(ctx)
	endSecond, secondErr := one.hold(ctx)
	if err := errors.Join(firstErr, secondErr); err != nil {
		t.Fatal(err)
	}
	endFirst()
	expect(true)
	endSecond()
	expect(false)
}
