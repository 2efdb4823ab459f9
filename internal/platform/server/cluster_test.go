package server

import (
	"errors"
	"testing"

	"github.com/ghosty/ghosty/internal/platform/infra/datadir"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func TestAServerThatJoinsAFolderTakesThePlaceOfOneThatLeft(t *testing.T) {
	config := Config{Runner: RunnerKubernetes, DatabaseURL: storetest.PostgresURL(t)}
	config.Cluster.Repository = "registry.example.com/ghosty"
	folder := datadir.At(t.TempDir())
	join := func(want membership) *Server {
		t.Helper()
		s := newServer(config, folder)
		started, err := s.takeFolder(t.Context())
		storetest.Check(t, err)
		if started(); s.member != want {
			t.Errorf("it joined as %+v, want %+v", s.member, want)
		}
		return s
	}

	first, second := join(membership{0, false}), join(membership{1, true})
	if _, err := folder.Claim(); err == nil {
		t.Error("a restore could take the folder from running servers")
	}
	storetest.Check(t, first.Close())
	storetest.Check(t, errors.Join(join(membership{0, true}).Close(), second.Close()))
	storetest.Check(t, join(membership{0, false}).Close())
}
