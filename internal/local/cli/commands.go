package cli

import (
	"github.com/spf13/cobra"

	"github.com/ghosty/ghosty/internal/terminal"
)

func commands(*terminal.Terminal) []*cobra.Command { return nil }
