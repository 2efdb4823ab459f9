package backup

import (
	"errors"
	"testing"

	"github.com/ghosty/ghosty/internal/platform/infra/locks"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/process"
)

func TestNoServerRemovesALayerWhileAnotherTakesABackup(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	shared, err := process.New(dir)
	if err != nil {
		t.Fatal(err)
	}
	set := new(locks.Set)
	one, other := &Layers{Layers: shared, Locks: set}, &Layers{Layers: shared, Locks: set}
	expect := func(kept bool) {
		t.Helper()
		err := errors.Join(other.WriteLayer(ctx, "app", "old", nil), other.RemoveLayer(ctx, "app", "old"))
		if has, _ := other.HasLayer(ctx, "app", "old"); has != kept || err != nil {
			t.Errorf("the layer is kept: %v (%v)", has, err)
		}
	}

	expect(false)
	endFirst, firstErr := one.hold()
	endSecond, secondErr := one.hold()
	if err := errors.Join(firstErr, secondErr); err != nil {
		t.Fatal(err)
	}
	endFirst()
	expect(true)
	endSecond()
	expect(false)
}
