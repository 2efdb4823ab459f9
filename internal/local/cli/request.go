package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/local/workflow"
	"github.com/ghosty/ghosty/internal/remote"
	"github.com/ghosty/ghosty/internal/terminal"
)

func requestCommand(term *terminal.Terminal) *cobra.Command {
	in := api.RequestAppInput{MaxBytes: 1 << 20}
	var body remote.RequestBody
	return command[api.AppAnswer]{
		Use: "request PATH", Short: "Call an app as yourself, even a private one", Args: takes(1, 1),
		Example: "  ghosty request /\n  ghosty request /api/items --method POST --body '{\"title\":\"Milk\"}'\n  ghosty request /receipts --form note=Taxi --file receipt=taxi.png",
		Flags: func(flags *pflag.FlagSet) {
			flags.StringVarP(&in.Method, "method", "X", "", "the HTTP `METHOD` (default GET, or POST with a file or a form)")
			flags.StringVarP(&in.Body, "body", "d", "", "the request's `BODY`")
			flags.StringArrayVarP(&in.Headers, "header", "H", nil, "a `HEADER`, as Name: value; may be repeated")
			flags.StringVar(&body.BodyFile, "body-file", "", "send this `FILE` as the body")
			flags.StringArrayVar(&body.Form, "form", nil, "a field of a multipart form, as `NAME=TEXT`; may be repeated")
			flags.StringArrayVar(&body.Files, "file", nil, "a file of a multipart form, as `NAME=PATH`; may be repeated")
			previewFlag(flags, &in.Preview)
		},
		Run: func(ctx context.Context, env workflow.Env, args []string) (api.AppAnswer, error) {
			if err := body.Attach(&in, env.ReadUpload); err != nil {
				return api.AppAnswer{}, err
			}
			return operation(api.RequestApp, &in, &in.Path)(ctx, env, args)
		},
		Show: func(answer api.AppAnswer) {
			term.Notef("%s", terminal.OneLine(fmt.Sprintf("Status %d %s %s", answer.Status, answer.ContentType, answer.Location)))
			term.Printf("%s", strings.TrimSuffix(answer.Body, "\n"))
			if answer.Truncated {
				term.Notef("The answer goes on, and this is its start.")
			}
		},
	}.build(term)
}
