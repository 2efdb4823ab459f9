package mcp

import (
	"context"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/local/workflow"
)

func deployTools() []tool {
	type waitArgs struct {
		DeployID string `json:"deploy_id"`
		appArgs
	}
	type previewArgs struct {
		Name string `json:"name,omitempty" jsonschema:"Default: the person's name."`
		api.DeployInput
	}
	return []tool{
		define("deploy_app", replaces, "Ship the folder and wait until it is live. Provisions what is missing. If it fails, the live version keeps serving and the result says why.",
			method(workflow.Env.Deploy)).without("tree", "base", "parent", "preview", "copy_live_data", "at"),
		define("wait_for_deploy", reads, "Wait for the outcome of a deploy that is still queued, building or starting.",
			func(ctx context.Context, env workflow.Env, in waitArgs) (workflow.Outcome, error) {
				return env.WaitForDeploy(ctx, in.DeployID)
			}),
		define("create_preview", adds, "Put the folder's current work on a private link, leaving the live app alone.",
			func(ctx context.Context, env workflow.Env, in previewArgs) (workflow.Outcome, error) {
				in.Preview = in.Name
				return env.Preview(ctx, in.DeployInput)
			}).without("tree", "base", "parent", "preview", "message", "confirm_data_loss", "reapply"),
		operation(api.ListPreviews, ""),
		operation(api.RemovePreview, ""),
		define("redeploy_app", replaces, "Rebuild and redeploy the latest shipped code, without the folder's changes.", method(workflow.Env.Redeploy)),
		define("rollback_app", replaces, "Put an earlier good version back live, with no build. Stored data is not undone.", method(workflow.Env.Rollback)),
		operation(api.CancelDeploy, ""),
		define("run_command", replaces, "Run a one-off command on the server, with the app's code, database and files and no secrets. Live data gets a restore point first.",
			method(workflow.Env.RunCommand)),
		define("wait_for_command", reads, "Wait for a command that is still running.", method(workflow.Env.WaitForCommand)),
		operation(api.CancelCommand, ""),
		define("list_deploys", reads, "Recent deploys, newest first: id, status, time, commit.",
			callPaged(api.ListDeploys, 12, func(in *api.ListDeploysInput) *int { return &in.Limit })),
		define("get_changes", reads, "The files and the diff that a deploy changed since the good version before it.", getChanges),
	}
}

type changesArgs struct {
	DeployID string `json:"deploy_id,omitempty" jsonschema:"Default: the latest."`
	cursorArgs
	appArgs
}

type changesPage struct {
	workflow.DeployChanges
	NextCursor string `json:"next_cursor,omitempty"`
}

// getChanges pages the patch. The files are listed on the first page alone, as far as they leave it room.
func getChanges(ctx context.Context, env workflow.Env, in changesArgs) (changesPage, error) {
	const mostFiles = 25
	offset, err := offsetOf(in.Cursor)
	if err != nil {
		return changesPage{}, err
	}
	changes, err := env.Changes(ctx, in.DeployID)
	if err != nil {
		return changesPage{}, err
	}
	changes.Truncated = changes.Truncated || len(changes.Files) > mostFiles
	changes.Files = changes.Files[:min(len(changes.Files), mostFiles)]
	if offset > 0 {
		changes.Files = changes.Files[:0]
	}
	return pageOfText(changes.Patch, offset, func(part, next string) changesPage {
		page := changesPage{changes, next}
		page.Patch = part
		return page
	}), nil
}
