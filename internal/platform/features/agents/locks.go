package agents

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/turns"
)

const (
	maintenanceTurn = "maintenance"
	editorTurn      = "editor on "
)

// locks says who uses an agent's volumes, on any server. They are lock files, so a server that dies lets go of its own.
//
// Editors' processes may run side by side, but never beside maintenance, which is a set-up or a deletion. An editor
// takes its lock and then checks in the store that the agent is ready. Maintenance is recorded in the store first,
// and then waits for the editors' locks. So at least one of the two sees the other.
type locks struct {
	folder turns.Folder
	server string
}

func (s *Service) locks(agentID string) locks {
	return locks{folder: turns.Folder(filepath.Join(s.LocksDir, agentID)), server: s.Server}
}

func (l locks) makeFolder() error {
	if err := os.MkdirAll(string(l.folder), 0o700); err != nil {
		return fmt.Errorf("make folder for locks: %w", err)
	}
	return nil
}

// takeForEditor never waits.
func (l locks) takeForEditor() (release func(), err error) {
	if err := l.makeFolder(); err != nil {
		return nil, err
	}
	if _, release, err = l.folder.TakeNumber(editorTurn + l.server); err != nil {
		return nil, fmt.Errorf("lock box: %w", err)
	}
	return release, nil
}

// takeForMaintenance waits for other maintenance. Call awaitNoEditors before touching the volumes.
func (l locks) takeForMaintenance(ctx context.Context) (release func(), err error) {
	if err := l.makeFolder(); err != nil {
		return nil, err
	}
	return l.folder.Take(ctx, maintenanceTurn)
}

func (l locks) awaitNoEditors(ctx context.Context) error {
	for {
		if all, _, err := l.editors(); err != nil || all == 0 {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// editors counts those that are connected or expected back, and how many of them came through other servers.
func (l locks) editors() (all, elsewhere int, err error) {
	held, err := l.folder.Held()
	for _, name := range held {
		if server, isEditor := strings.CutPrefix(name, editorTurn); isEditor {
			all++
			if !strings.HasPrefix(server, l.server+"-") {
				elsewhere++
			}
		}
	}
	return all, elsewhere, err
}

func (l locks) underMaintenance() (bool, error) {
	held, err := l.folder.Held()
	return slices.Contains(held, maintenanceTurn), err
}

// remove is for an agent that is gone. If it fails, only empty files are left.
func (l locks) remove() { _ = os.RemoveAll(string(l.folder)) }
