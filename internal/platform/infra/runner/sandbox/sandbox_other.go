//go:build !linux

package sandbox

import (
	"fmt"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

// Runner exists only on Linux.
type Runner struct{ runner.Runner }

// New fails with ErrUnavailable.
func New(Options) (*Runner, error) {
	return nil, fmt.Errorf("%w, because that takes Linux. Run the server on a Linux machine or in a Linux virtual machine", ErrUnavailable)
}

// Enforcement says what holds processes to their limits.
func (*Runner) Enforcement() string { return "nothing" }
