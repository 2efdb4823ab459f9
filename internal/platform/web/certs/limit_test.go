package certs

import (
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/locks"
)

func TestTheWeeksAllowanceOutlivesARestartAndCountsEachNameOnce(t *testing.T) {
	file, start := filepath.Join(t.TempDir(), "asked.json"), time.Now()
	for _, step := range []struct {
		subject string
		day     time.Duration
		granted bool
	}{{"a", 0, true}, {"a", 1, true}, {"b", 2, true}, {"c", 3, false}, {"b", 3, true}, {"c", 7, true}, {"d", 8, false}} {
		if err := (&weeklyLimit{file, new(locks.Set)}).take(step.subject, 2, start.Add(step.day*24*time.Hour)); (err == nil) != step.granted {
			t.Errorf("%s on day %d: %v", step.subject, step.day, err)
		}
	}
}

func TestServersThatAskAtOnceShareOneAllowance(t *testing.T) {
	file := filepath.Join(t.TempDir(), "asked.json")
	set := new(locks.Set)
	var servers sync.WaitGroup
	var granted atomic.Int32
	for server := range 20 {
		servers.Go(func() {
			if (&weeklyLimit{file, set}).take(strconv.Itoa(server), 5, time.Now()) == nil {
				granted.Add(1)
			}
		})
	}
	servers.Wait()
	if granted.Load() != 5 {
		t.Errorf("%d certificates were granted, want 5", granted.Load())
	}
}
