package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/local/workflow"
	"github.com/ghosty/ghosty/internal/terminal"
)

// logsResult is lines of a log or, for --requests, requests.
type logsResult struct {
	*api.LogPage
	*api.RequestList
}

func logsCommand(term *terminal.Terminal) *cobra.Command {
	var (
		in               api.AppLogsInput
		deployID         string
		follow, requests bool
	)
	cmd := command[logsResult]{
		Use: "logs", Short: "Read what the app printed, a deploy's log, or recent requests",
		Example: `  ghosty logs -f
  ghosty logs --since 2h --grep error
  ghosty logs --deploy DEPLOY_ID
  ghosty logs --requests`,
		Flags: func(flags *pflag.FlagSet) {
			flags.BoolVarP(&follow, "follow", "f", false, "keep printing new lines until Ctrl-C")
			flags.StringVar(&in.Since, "since", "", "only lines after this `TIME`: an age such as 10m, 2h or 3d, or an RFC 3339 time")
			flags.StringVar(&in.Grep, "grep", "", "only lines that contain this `TEXT`, in any letter case")
			flags.StringVar(&in.Cursor, "cursor", "", "read from an earlier result's `CURSOR`, or from start")
			flags.StringVar(&deployID, "deploy", "", "the whole build and start log of the deploy with this `ID`")
			flags.BoolVar(&requests, "requests", false, "recent requests, and whether the edge or the app answered")
			previewFlag(flags, &in.Preview)
		},
		Run: func(ctx context.Context, env workflow.Env, _ []string) (logsResult, error) {
			var page api.LogPage
			var err error
			switch {
			case requests:
				recent, err := workflow.Call(ctx, env, api.ListRequests, api.ListRequestsInput{Preview: in.Preview})
				return logsResult{RequestList: &recent}, err
			case deployID != "" && follow:
				page, err = env.FollowDeployLog(ctx, deployID, showLine(term))
			case deployID != "":
				page, err = env.WholeDeployLog(ctx, deployID, in.Cursor)
			case follow:
				page, err = env.FollowLogs(ctx, in, showLine(term))
			default:
				page, err = workflow.Call(ctx, env, api.GetAppLogs, in)
			}
			return logsResult{LogPage: &page}, err
		},
		Show: func(result logsResult) {
			if requests {
				showRequests(term, result.Requests)
			} else if !follow {
				showLog(term, *result.LogPage)
			}
		},
	}.build(term)
	cmd.MarkFlagsMutuallyExclusive("requests", "follow")
	for _, filter := range []string{"since", "grep"} {
		cmd.MarkFlagsMutuallyExclusive("deploy", "requests", filter)
	}
	return cmd
}

// showLine prints the lines of a log as they come.
func showLine(term *terminal.Terminal) func(string) {
	return func(line string) { term.Event("log", map[string]string{"line": line}, line) }
}

func showLog(term *terminal.Terminal, page api.LogPage) {
	if len(page.Lines) == 0 {
		term.Notef("No lines.")
		return
	}
	if page.OlderCursor != "" {
		term.Notef("For earlier lines, add --cursor %s", page.OlderCursor)
	}
	term.Printf("%s", strings.Join(page.Lines, "\n"))
	if page.More {
		term.Notef("For later lines, add --cursor %s", page.NextCursor)
	}
}

func showRequests(term *terminal.Terminal, requests []api.Request) {
	list(term, requests, "No recent requests.", []string{"WHEN", "STATUS", "BY", "TOOK", "METHOD", "PATH"}, func(r api.Request) []string {
		return []string{terminal.When(r.Time), strconv.Itoa(r.Status), r.AnsweredBy, fmt.Sprintf("%d ms", r.Millis), r.Method, r.Path}
	})
}
