package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/local/workflow"
	"github.com/ghosty/ghosty/internal/terminal"
)

func agentSecretsCommand(term *terminal.Terminal) *cobra.Command {
	return family("secrets", "Store, list and remove an agent's secrets, such as its model's key",
		setAgentSecretCommand(term),
		command[api.Agent]{
			Use: "list AGENT", Aliases: []string{"ls"}, Short: "List the secrets by name: values are never shown", Args: takes(1, 1), Scope: onWorkspace,
			Example: "  ghosty agent secrets list coder",
			Run: func(ctx context.Context, env workflow.Env, args []string) (api.Agent, error) {
				return workflow.Call(ctx, env, api.GetAgent, api.AgentRef{Name: args[0]})
			},
			Show: func(agent api.Agent) {
				list(term, agent.Secrets, "This agent has no secrets.", []string{"SECRET"}, func(name string) []string { return []string{name} })
				advise(term, agent.Problem)
			},
		}.build(term),
		command[api.Agent]{
			Use: "rm AGENT NAME", Aliases: []string{"remove"}, Short: "Remove a secret", Args: takes(2, 2), Scope: onWorkspace,
			Example: "  ghosty agent secrets rm coder GITHUB_TOKEN",
			Run: func(ctx context.Context, env workflow.Env, args []string) (api.Agent, error) {
				return workflow.Call(ctx, env, api.RemoveAgentSecret, agentSecretRef(args))
			},
			Show: func(agent api.Agent) { showSecretChange(term, "Removed.", agent) },
		}.build(term),
	)
}

func agentSecretRef(args []string) api.AgentSecretRef {
	return api.AgentSecretRef{AgentRef: api.AgentRef{Name: args[0]}, Secret: args[1]}
}

func showSecretChange(term *terminal.Terminal, outcome string, agent api.Agent) {
	if agent.Editors > 0 {
		outcome += " Restart the agent in your editor for the change to reach it."
	}
	advise(term, outcome, agent.Problem)
}

func setAgentSecretCommand(term *terminal.Terminal) *cobra.Command {
	// Whatever is wrong on this command line may be the value itself, so none of it is repeated.
	notAnArgument := terminal.Usagef("Give the agent's name and the secret's. A secret's value is never an argument, because other programs can read those.").
		Then("Run `ghosty agent secrets set AGENT NAME` and type the value when asked, or pipe it in.")
	cmd := command[api.Agent]{
		Use: "set AGENT NAME", Short: "Store a secret, which the agent gets as a variable", Scope: onWorkspace,
		Long:    "Store a secret. Its value comes from standard input or a hidden prompt, and can never be read back.",
		Example: "  ghosty agent secrets set coder ANTHROPIC_API_KEY",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 || strings.Contains(args[1], "=") {
				return notAnArgument
			}
			return nil
		},
		Run: func(ctx context.Context, env workflow.Env, args []string) (api.Agent, error) {
			in := api.SetAgentSecretInput{AgentSecretRef: agentSecretRef(args)}
			_, err := workflow.Call(ctx, env, api.GetAgent, in.AgentRef) // Nobody should type a value that has nowhere to go.
			if err == nil {
				in.Value, err = readSecret(ctx, term)
			}
			if err == nil && in.Value == "" {
				err = api.Errorf(api.CodeInvalidInput, "No value was given, so nothing was stored.").Then("%s", notAnArgument.Next)
			}
			if err != nil {
				return api.Agent{}, err
			}
			return workflow.Call(ctx, env, api.SetAgentSecret, in)
		},
		Show: func(agent api.Agent) { showSecretChange(term, "Stored.", agent) },
	}.build(term)
	cmd.SetFlagErrorFunc(func(*cobra.Command, error) error { return notAnArgument })
	return cmd
}
