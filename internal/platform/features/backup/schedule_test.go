package backup

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"filippo.io/age"

	"github.com/ghosty/ghosty/internal/platform/infra/locks"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
)

func TestBackupsAskedForInARowKeepThoseOfEarlierDays(t *testing.T) {
	folder, state := Folder(t.TempDir()), filepath.Join(t.TempDir(), "backups.json")
	key, err := age.GenerateX25519Identity()
	storetest.Check(t, err)
	synctest.Test(t, func(t *testing.T) {
		const day = 24 * time.Hour
		changed := make(chan struct{})
		s := &Service{
			Flags: Flags{To: string(folder), Fixed: folder, Recipients: []age.Recipient{key.Recipient()}, Every: day, Keep: 3},
			Locks: new(locks.Set), StateFile: state, Server: "one", Changed: changed, Failed: func(err error) { t.Error(err) },
			Archive: func(context.Context, io.Writer) ([]string, error) { return nil, nil },
		}
		expect := func(want int) {
			t.Helper()
			synctest.Wait()
			if files, err := os.ReadDir(string(folder)); err != nil || len(files) != want {
				t.Fatalf("want %d backups, got %v, %v", want, files, err)
			}
		}
		go s.Run(t.Context())
		time.Sleep(5 * day)
		expect(3)
		for range 5 {
			time.Sleep(time.Minute)
			storetest.Check(t, s.update(t.Context(), func(state *State) { state.Running = true }))
			changed <- struct{}{}
		}
		expect(7)
		time.Sleep(4 * day)
		expect(3)
	})
}
