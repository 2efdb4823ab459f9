package mcp

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/clip"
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
		define("request_app", callsApp, "Send an HTTP request to the app as the signed-in person. Works on private apps.", requestApp),
	}
}

type requestArgs struct {
	Path   string `json:"path" jsonschema:"Such as /api/items?limit=5."`
	Method string `json:"method,omitempty" jsonschema:"Default GET."`
	Body   string `json:"body,omitempty"`
	cursorArgs
	previewArgs
	appArgs
}

type answerPage struct {
	api.AppAnswer
	// NextCursor is an offset into the body. Only a GET has one, since the next page repeats the request.
	NextCursor string `json:"next_cursor,omitempty"`
}

func requestApp(ctx context.Context, env workflow.Env, in requestArgs) (answerPage, error) {
	repeatable := in.Method == "" || strings.EqualFold(in.Method, http.MethodGet)
	offset, err := strconv.Atoi(in.Cursor)
	if in.Cursor != "" && (err != nil || offset < 0 || !repeatable) {
		return answerPage{}, api.Errorf(api.CodeInvalidInput, "That cursor does not belong to this request.").Then("Pass the next_cursor of the same GET request, or none.")
	}
	request := api.RequestAppInput{Path: in.Path, Method: in.Method, Body: in.Body, Preview: in.Preview, MaxBytes: offset + 2*pageBytes}
	answer, err := workflow.Call(ctx, env, api.RequestApp, request)
	if err != nil {
		return answerPage{}, err
	}
	rest := answer.Body[min(offset, len(answer.Body)):]
	return paged(pageBytes, func(size int) (answerPage, error) {
		page := answerPage{AppAnswer: answer}
		page.Body = clip.To(rest, size)
		page.Truncated = answer.Truncated || len(page.Body) < len(rest)
		if page.Truncated && repeatable && page.Body != "" {
			page.NextCursor = strconv.Itoa(offset + len(page.Body))
		}
		return page, nil
	})
}
