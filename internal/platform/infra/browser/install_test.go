package browser

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

func TestOnlyTheFirstVisitWaitsForAnInstall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		installs := 0
		pool := NewPool(nil, Install, func(context.Context, ...string) (*runner.Image, error) {
			installs++
			time.Sleep(time.Minute)
			return &runner.Image{}, nil
		})
		defer pool.Close()
		began := time.Now()
		for range 3 {
			if _, err := pool.finder.find(); !errors.Is(err, ErrInstalling) {
				t.Errorf("got %v", err)
			}
		}
		if waited := time.Since(began); waited != installWait {
			t.Errorf("three visits waited %s", waited)
		}
		time.Sleep(time.Minute)
		for range 20 {
			if found, err := pool.finder.find(); err != nil || found.image == nil || installs != 1 {
				t.Fatalf("after %d installs: %v", installs, err)
			}
		}
	})
}
