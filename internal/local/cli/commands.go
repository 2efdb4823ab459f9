package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/ghosty/ghosty/internal/terminal"
)

// commands lists every command of a builder, in the order of the help.
func commands(term *terminal.Terminal) []*cobra.Command {
	return slices.Concat(
		group(GroupStart,
			loginCommand(term),
			logoutCommand(term),
			whoamiCommand(term),
			preflightCommand(term),
			initCommand(term),
			templatesCommand(term),
			guideCommand(term),
			cloneCommand(term),
			mcpCommand(term),
		),
		group(GroupShip,
			devCommand(term),
			deployCommand(term),
			previewCommand(term),
			pullCommand(term),
			redeployCommand(term),
			rollbackCommand(term),
			cancelCommand(term),
			provisionCommand(term),
		),
		group(GroupInspect,
			planCommand(term),
			diagnoseCommand(term),
			appsCommand(term),
			stateCommand(term),
			deploysCommand(term),
			changesCommand(term),
			logsCommand(term),
			trafficCommand(term),
			viewCommand(term),
			requestCommand(term),
			tablesCommand(term),
			queryCommand(term),
			filesCommand(term),
		),
		group(GroupManage,
			secretsCommand(term),
			migrateCommand(term),
			snapshotsCommand(term),
			runCommand(term),
			runsCommand(term),
			collaboratorsCommand(term),
			viewersCommand(term),
			connectCommand(term),
			connectionsCommand(term),
			integrationsCommand(term),
			peopleCommand(term),
			routinesCommand(term),
			domainsCommand(term),
			agentCommand(term),
			transferCommand(term),
			renameCommand(term),
			pauseCommand(term),
			resumeCommand(term),
			deleteCommand(term),
			undeleteCommand(term),
			deletedCommand(term),
			workspaceCommand(term),
		),
		[]*cobra.Command{versionCommand(term), gitCredentialCommand(term), gitPrePushCommand(term)},
	)
}

func group(id string, members ...*cobra.Command) []*cobra.Command {
	for _, cmd := range members {
		cmd.GroupID = id
	}
	return members
}
