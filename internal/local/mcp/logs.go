package mcp

import (
	"context"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/local/workflow"
)

func logTools() []tool {
	type deployLogArgs struct {
		DeployID string `json:"deploy_id,omitempty" jsonschema:"Default: the latest."`
		cursorArgs
		appArgs
	}
	type appLogArgs struct {
		Since string `json:"since,omitempty" jsonschema:"An age (10m, 2h, 3d) or an RFC 3339 time."`
		Grep  string `json:"grep,omitempty" jsonschema:"Only lines with this text."`
		cursorArgs
		previewArgs
		appArgs
	}
	type requestsArgs struct {
		previewArgs
		appArgs
	}
	type trafficArgs struct {
		Minutes int `json:"minutes,omitempty" jsonschema:"How far back. Default 60, at most 1440."`
		previewArgs
		appArgs
	}
	return []tool{
		define("get_deploy_log", reads, "The end of a deploy's build and start log. Pass older_cursor, or start, as cursor for the rest.",
			func(ctx context.Context, env workflow.Env, in deployLogArgs) (api.LogPage, error) {
				return paged(pageBytes, func(size int) (api.LogPage, error) {
					return workflow.Call(ctx, env, api.GetDeployLog, api.DeployLogInput{DeployID: in.DeployID, Paging: api.Paging{Cursor: in.Cursor, MaxBytes: size}})
				})
			}),
		define("get_app_logs", reads, "The latest lines the running app printed. Pass next_cursor for newer ones, older_cursor for earlier.",
			func(ctx context.Context, env workflow.Env, in appLogArgs) (api.LogPage, error) {
				return paged(pageBytes, func(size int) (api.LogPage, error) {
					paging := api.Paging{Cursor: in.Cursor, MaxBytes: size}
					return workflow.Call(ctx, env, api.GetAppLogs, api.AppLogsInput{Since: in.Since, Grep: in.Grep, Preview: in.Preview, Paging: paging})
				})
			}),
		define("list_requests", reads, "Recent requests to the app: path, status, and whether the edge or the app answered.",
			func(ctx context.Context, env workflow.Env, in requestsArgs) (api.RequestList, error) {
				return workflow.Call(ctx, env, api.ListRequests, api.ListRequestsInput{Preview: in.Preview, Limit: 30})
			}),
		define("get_traffic", reads, "Requests, errors, latency and memory for each minute that had requests, newest first.",
			func(ctx context.Context, env workflow.Env, in trafficArgs) (api.Traffic, error) {
				return env.Traffic(ctx, api.TrafficInput{Preview: in.Preview, Minutes: in.Minutes})
			}),
		define("request_app", callsApp, "Send an HTTP request to the app as the signed-in person. Works on private apps.", requestApp),
	}
}
