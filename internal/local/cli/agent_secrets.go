package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/local/workflow"
	"github.com/ghosty/ghosty/internal/terminal"
)

func agentSecretsCommand(term *terminal.Terminal) *cobra.Command {
	var in api.AgentSecretRef
	return parent("secrets", "Store, list and remove an agent's secrets, such as its model's key",
		setAgentSecretCommand(term),
		command[api.Agent]{
			Use: "list AGENT", Aliases: []string{"ls"}, Short: "List the secrets by name: values are never shown", Args: takes(1, 1), Scope: onWorkspace,
			Example: "  ghosty agent secrets list coder",
			Run:     operation(api.GetAgent, &in.AgentRef, &in.Name),
			Show: func(agent api.Agent) {
				list(term, agent.Secrets, "This agent has no secrets.", []string{"SECRET"}, func(name string) []string { return []string{name} })
				advise(term, agent.Problem)
			},
		}.build(term),
		command[api.Agent]{
			Use: "rm AGENT NAME", Aliases: []string{"remove"}, Short: "Remove a secret", Args: takes(2, 2), Scope: onWorkspace,
			Example: "  ghosty agent secrets rm coder GITHUB_TOKEN",
			Run:     operation(api.RemoveAgentSecret, &in, &in.Name, &in.Secret),
			Show:    func(agent api.Agent) { showSecretChange(term, "Removed.", agent) },
		}.build(term),
	)
}

func showSecretChange(term *terminal.Terminal, outcome string, agent api.Agent) {
	if agent.Editors > 0 {
		outcome += " Restart the agent in your editor for the change to reach it."
	}
	advise(term, outcome, agent.Problem)
}

func setAgentSecretCommand(term *terminal.Terminal) *cobra.Command {
	cmd := command[api.Agent]{
		Use: "set AGENT NAME", Short: "Store a secret, which the agent gets as a variable", Scope: onWorkspace,
		Long:    "Store a secret. Its value comes from standard input or a hidden prompt, and can never be read back.",
		Example: "  ghosty agent secrets set coder ANTHROPIC_API_KEY",
		Run: func(ctx context.Context, env workflow.Env, args []string) (api.Agent, error) {
			agent := api.AgentRef{Name: args[0]}
			// Nobody should type a value that has nowhere to go.
			if _, err := workflow.Call(ctx, env, api.GetAgent, agent); err != nil {
				return api.Agent{}, err
			}
			value, err := readSecret(ctx, term)
			if err != nil {
				return api.Agent{}, err
			}
			return env.SetAgentSecret(ctx, api.SetAgentSecretInput{AgentSecretRef: api.AgentSecretRef{AgentRef: agent, Secret: args[1]}, Value: value})
		},
		Show: func(agent api.Agent) { showSecretChange(term, "Stored.", agent) },
	}.build(term)
	return takesOnlyNames(cmd, 2)
}
