package store_test

import (
	"database/sql"
	"net"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
)

// listener returns a function that waits for a notice with a key.
func listener(t *testing.T, db *store.Store) (expect func(key string)) {
	heard := make(chan string, 1000)
	db.Subscribe(store.TopicApp, func(key string) { heard <- key })
	return func(want string) {
		t.Helper()
		for deadline := time.After(time.Minute); ; {
			select {
			case key := <-heard:
				if key == want {
					return
				}
			case <-deadline:
				t.Fatalf("no notice came with the key %q", want)
			}
		}
	}
}

func TestANoticeReachesOtherServersPastASlowSubscriber(t *testing.T) {
	at := storetest.PostgresURL(t)
	here, there := storetest.Postgres(t, at), storetest.Postgres(t, at)
	there.Subscribe(store.TopicDeploy, func(string) { <-t.Context().Done() })
	expect := listener(t, there)
	here.Notify(store.TopicDeploy, "app-1")
	here.Notify(store.TopicApp, "app-1")
	expect("app-1")
}

func TestEveryCacheReloadsWhenANoticeMayHaveBeenLost(t *testing.T) {
	for name, fault := range map[string]func(t *testing.T, here *store.Store, admin *sql.DB, line *relay){
		"the sender ends": func(_ *testing.T, here *store.Store, _ *sql.DB, _ *relay) { here.Close() },
		"the sender fails to send": func(_ *testing.T, here *store.Store, _ *sql.DB, _ *relay) {
			here.Notify(store.TopicAccess, strings.Repeat("too long for PostgreSQL ", 1000))
		},
		"the connection goes silent": func(_ *testing.T, _ *store.Store, _ *sql.DB, line *relay) { line.silence() },
		"the connection is closed": func(t *testing.T, _ *store.Store, admin *sql.DB, _ *relay) {
			_, err := admin.Exec(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`)
			storetest.Check(t, err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			at := storetest.PostgresURL(t)
			admin, err := sql.Open("pgx", at)
			storetest.Check(t, err)
			defer admin.Close()
			line := relayTo(t, at)
			here, there := storetest.Postgres(t, at), storetest.Postgres(t, line.url)
			expect := listener(t, there)
			here.Notify(store.TopicApp, "app-1")
			expect("app-1")

			began := time.Now()
			fault(t, here, admin, line)
			expect("")
			t.Log("reloaded after", time.Since(began))
		})
	}
}

// relay passes connections on to a test's PostgreSQL.
type relay struct {
	url string
	// era counts the calls to silence.
	era atomic.Int32
}

// silence has the connections that are open drop everything from now on, without closing.
func (r *relay) silence() { r.era.Add(1) }

func relayTo(t *testing.T, databaseURL string) *relay {
	target, err := url.Parse(databaseURL)
	storetest.Check(t, err)
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	storetest.Check(t, err)
	r := &relay{url: "postgres://postgres@" + socket.Addr().String() + target.Path + "?sslmode=disable"}

	var working sync.WaitGroup
	pass := func(to, from net.Conn, era int32) {
		defer to.Close()
		buffer := make([]byte, 4096)
		for n, err := from.Read(buffer); err == nil; n, err = from.Read(buffer) {
			if r.era.Load() == era {
				to.Write(buffer[:n])
			}
		}
	}
	working.Go(func() {
		for client, err := socket.Accept(); err == nil; client, err = socket.Accept() {
			server, err := net.Dial("unix", filepath.Join(target.Query().Get("host"), ".s.PGSQL.5432"))
			if err != nil {
				t.Error(err)
				return
			}
			era := r.era.Load()
			go pass(server, client, era)
			go pass(client, server, era)
		}
	})
	t.Cleanup(func() {
		socket.Close()
		working.Wait()
	})
	return r
}
