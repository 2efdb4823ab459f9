package locks

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func connect(t *testing.T, url string) *Set {
	set, err := Connect(url)
	storetest.Check(t, err)
	t.Cleanup(func() { set.Close() })
	return set
}

// each runs a test with one set that is alone, and with the sets of two servers.
func each(t *testing.T, test func(t *testing.T, one, other *Set)) {
	t.Run("alone", func(t *testing.T) {
		set := new(Set)
		test(t, set, set)
	})
	t.Run("servers", func(t *testing.T) {
		url := storetest.PostgresURL(t)
		test(t, connect(t, url), connect(t, url))
	})
}

func expectHeld(t *testing.T, set *Set, name string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if _, _, err := set.Lock(ctx, name); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("a second lock on %s ended with %v", name, err)
	}
}

func TestANameHasOneHolderAtATime(t *testing.T) {
	each(t, func(t *testing.T, one, other *Set) {
		var inside atomic.Int32
		var all sync.WaitGroup
		for _, set := range []*Set{one, other, one, other, one, other} {
			all.Go(func() {
				_, unlock, err := set.Lock(t.Context(), "x")
				if err != nil || inside.Add(1) != 1 {
					t.Errorf("%d are inside (%v)", inside.Load(), err)
					return
				}
				time.Sleep(5 * time.Millisecond)
				inside.Add(-1)
				unlock()
				unlock()
			})
		}
		all.Wait()
		if len(one.held)+len(other.held) > 0 {
			t.Errorf("left behind: %v %v", one.held, other.held)
		}
	})
}

func TestAWaitThatIsGivenUpDisturbsNoLock(t *testing.T) {
	each(t, func(t *testing.T, one, other *Set) {
		_, _, errX := one.Lock(t.Context(), "x")
		held, _, errY := other.Lock(t.Context(), "y")
		storetest.Check(t, errors.Join(errX, errY))
		expectHeld(t, other, "x")
		expectHeld(t, one, "y")
		storetest.Check(t, held.Err())
	})
}

func TestJoinersGetTheLowestFreeNumberAndAreCounted(t *testing.T) {
	each(t, func(t *testing.T, one, other *Set) {
		for _, name := range []string{"a", "b", "c", "d"} { // Their hashes have both signs.
			first, leave, err1 := one.Join(name)
			second, _, err2 := other.Join(name)
			leave()
			third, _, err3 := other.Join(name)
			all, elsewhere, err4 := one.Holders(name)
			storetest.Check(t, errors.Join(err1, err2, err3, err4))
			if got := fmt.Sprint(first, second, third, all); got != "0 1 0 2" || (elsewhere == 2) != (one != other) {
				t.Errorf("%s: got %s, with %d elsewhere", name, got, elsewhere)
			}
		}
	})
}

func TestALockIsTakenBackAfterALostConnectionOrItsHolderIsTold(t *testing.T) {
	ctx, url := t.Context(), storetest.PostgresURL(t)
	one, other := connect(t, url), connect(t, url)
	kept, _, err1 := one.Lock(ctx, "kept")
	stolen, _, err2 := one.Lock(ctx, "stolen")
	admin, err3 := pgx.Connect(ctx, url)
	storetest.Check(t, errors.Join(err1, err2, err3))
	defer admin.Close(ctx)

	one.shared.mu.Lock() // So that it notices only after the other has come.
	_, err1 = admin.Exec(ctx, `SELECT pg_terminate_backend($1)`, one.shared.conn.PgConn().PID())
	_, _, err2 = other.Lock(ctx, "stolen")
	one.shared.mu.Unlock()
	storetest.Check(t, errors.Join(err1, err2))

	if <-stolen.Done(); !errors.Is(context.Cause(stolen), ErrLost) {
		t.Errorf("the holder was told %v", context.Cause(stolen))
	}
	one.Holders("kept") // It waits for the reconnection to finish.
	expectHeld(t, other, "kept")
	storetest.Check(t, kept.Err())
}
