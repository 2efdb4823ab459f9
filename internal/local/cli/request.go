package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/terminal"
)

func requestCommand(term *terminal.Terminal) *cobra.Command {
	in := api.RequestAppInput{MaxBytes: 1 << 20}
	return command[api.AppAnswer]{
		Use: "request PATH", Short: "Call an app as yourself, even a private one", Args: takes(1, 1),
		Example: "  ghosty request /\n  ghosty request /api/items --method POST --body '{\"title\":\"Milk\"}'",
		Flags: func(flags *pflag.FlagSet) {
			flags.StringVarP(&in.Method, "method", "X", "", "the HTTP `METHOD` (default GET)")
			flags.StringVarP(&in.Body, "body", "d", "", "the request's `BODY`")
			previewFlag(flags, &in.Preview)
		},
		Run: operation(api.RequestApp, &in, &in.Path),
		Show: func(answer api.AppAnswer) {
			term.Notef("%s", terminal.OneLine(fmt.Sprintf("Status %d %s %s", answer.Status, answer.ContentType, answer.Location)))
			term.Printf("%s", strings.TrimSuffix(answer.Body, "\n"))
			if answer.Truncated {
				term.Notef("The answer goes on, and this is its start.")
			}
		},
	}.build(term)
}
