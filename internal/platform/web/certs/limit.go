package certs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/durable"
	"github.com/ghosty/ghosty/internal/platform/infra/locks"
)

const week = 7 * 24 * time.Hour

// weeklyLimit counts the new certificates of the last seven days, across restarts and for all servers that share the
// folder. Authorities limit those for each registered domain, which the rest of a company shares. Renewals are not limited.
type weeklyLimit struct {
	// file maps each subject to when it was first asked for.
	file  string
	locks *locks.Set
}

// take counts a subject, once however often it is tried, unless limit others are counted already.
func (a *weeklyLimit) take(subject string, limit int, now time.Time) error {
	if err := os.MkdirAll(filepath.Dir(a.file), 0o700); err != nil {
		return err
	}
	_, unlock, err := a.locks.Lock(context.Background(), "weekly limit of certificates")
	if err != nil {
		return err
	}
	defer unlock()

	asked := map[string]time.Time{}
	text, err := os.ReadFile(a.file)
	if err == nil {
		err = json.Unmarshal(text, &asked)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("read %s: %w", a.file, err)
	}
	maps.DeleteFunc(asked, func(_ string, at time.Time) bool { return now.Sub(at) >= week })
	if _, counted := asked[subject]; counted {
		return nil
	}
	if len(asked) >= limit {
		return fmt.Errorf("%d new certificates were asked for in the last seven days, so this one waits its turn; "+
			"with --dns-provider, one certificate serves a whole workspace", len(asked))
	}
	asked[subject] = now
	if text, err = json.Marshal(asked); err != nil {
		return err
	}
	return durable.WriteFile(a.file, text, 0o600)
}
