// Package e2e tests Ghosty as its users meet it: the real program, real clients and a real browser.
package e2e

import (
	"testing"

	"github.com/ghosty/ghosty/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
