// Package diagnosis tests the verdicts on broken apps that are really built and run.
package diagnosis

import (
	"testing"

	"github.com/ghosty/ghosty/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
