package backup

import (
	"context"
	"encoding/json"
	"io"
	"time"

	"filippo.io/age"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/locks"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/vault"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// Topic tells the server that runs the schedule to read its State again.
const Topic store.Topic = "backup"

// Flags are what an operator set when starting the server.
type Flags struct {
	// To names Fixed, which is nil if the console chooses.
	To    string
	Fixed Destination
	// Recipients is empty if the console chooses.
	Recipients []age.Recipient
	Every      time.Duration
	Keep       int
	// Optional lets a server go without backups, unwarned.
	Optional bool
}

// Service keeps a server's latest backups at a destination, and lets its administrators choose one.
type Service struct {
	Flags
	DB    *store.Store
	Vault *vault.Vault
	Locks *locks.Set
	// StateFile is directly in the data folder.
	StateFile string
	// Server is the server's id. It is part of each name, so that servers can share a destination.
	Server string
	// Changed receives after each notice of Topic.
	Changed <-chan struct{}

	Archive func(ctx context.Context, w io.Writer) (omissions []string, err error)
	// Failed hears of a backup that failed or lacks something.
	Failed func(error)
}

// Bind gives the operations their handlers.
func (s *Service) Bind(r *ops.Registry) {
	ops.Bind(r, api.GetBackups, s.get)
	ops.Bind(r, api.SetBackupDestination, s.setDestination)
	ops.Bind(r, api.TestBackupDestination, s.testDestination)
	ops.Bind(r, api.StartBackup, s.start)
}

// Latest is when the newest stored backup was begun, and whether there is a destination at all.
func (s *Service) Latest() (at time.Time, scheduled bool) {
	state, _ := ReadState(s.StateFile)
	return state.LastSuccess, s.Fixed != nil || state.Sealed != nil
}

// get reports a state that cannot be read as a problem: every page that an administrator opens calls it.
func (s *Service) get(context.Context, *ops.Call, api.None) (api.Backups, error) {
	var chosen settings
	state, err := ReadState(s.StateFile)
	if err == nil {
		chosen, err = s.settings(state)
	}
	out := api.Backups{
		BackupDestination: chosen.BackupDestination, HasPassphrase: chosen.Passphrase != "",
		Required: !s.Optional, SetByFlag: s.Fixed != nil, KeySetByFlag: s.usesOperatorsKey(chosen), EverySeconds: int64(s.Every.Seconds()), Keep: s.Keep,
	}
	if err != nil {
		out.Problem = err.Error()
	} else if out.To != "" {
		out.Running, out.LastSuccess, out.Problem = state.Running, state.LastSuccess, state.Problem
	}
	return out, nil
}

func (s *Service) setDestination(ctx context.Context, _ *ops.Call, in api.SetBackupDestinationInput) (api.None, error) {
	if s.Fixed != nil {
		return api.None{}, api.Errorf(api.CodeInvalidInput, "This server's destination is set by its --backup-to.").Then("Change that setting, or remove it to choose here.")
	}
	state, err := ReadState(s.StateFile)
	if err != nil {
		return api.None{}, err
	}
	stored, _ := s.settings(state) // Settings that no longer open can still be replaced.
	chosen, err := s.check(settings(in), stored)
	if err != nil {
		return api.None{}, err
	}
	storage, err := s.open(chosen)
	if err == nil {
		err = chosen.test(ctx, storage)
	}
	if err != nil {
		return api.None{}, err
	}
	plain, err := json.Marshal(chosen)
	if err != nil {
		return api.None{}, err
	}
	return api.None{}, s.request(ctx, func(state *State) { *state = State{Sealed: s.Vault.Seal(plain, settingsBinding), Running: true} })
}

func (s *Service) testDestination(ctx context.Context, _ *ops.Call, _ api.None) (api.None, error) {
	chosen, storage, err := s.inUse()
	if err != nil {
		return api.None{}, err
	}
	return api.None{}, chosen.test(ctx, storage)
}

func (s *Service) start(ctx context.Context, _ *ops.Call, _ api.None) (api.None, error) {
	if _, _, err := s.inUse(); err != nil {
		return api.None{}, err
	}
	return api.None{}, s.request(ctx, func(state *State) { state.Running = true })
}

// request changes the state, and has the schedule act on it.
func (s *Service) request(ctx context.Context, change func(*State)) error {
	if err := s.update(ctx, change); err != nil {
		return err
	}
	s.DB.Notify(Topic, "")
	return nil
}

func (s *Service) inUse() (settings, Storage, error) {
	state, err := ReadState(s.StateFile)
	if err != nil {
		return settings{}, Storage{}, err
	}
	return s.current(state)
}
