package console

import "github.com/ghosty/ghosty/api"

func showAgents(v *visit) error {
	list, err := ask(v, api.ListAgents, api.None{})
	if err != nil {
		return err
	}
	return v.render(agentsPage(v, list.Agents))
}

func showAgent(v *visit) error {
	in := api.AgentLogInput{AgentRef: api.AgentRef{Name: v.r.PathValue("agent")}, Paging: api.Paging{Cursor: v.query("cursor"), MaxBytes: 16 << 10}}
	log, err := ask(v, api.GetAgentLog, in)
	if err != nil {
		return err
	}
	return v.render(agentPage(v, log.Agent, log.LogPage))
}

func deleteAgent(v *visit) error {
	in := api.DeleteAgentInput{AgentRef: api.AgentRef{Name: v.field("name")}, Confirmation: v.confirmation()}
	return act(v, api.DeleteAgent, in, "The agent is deleted.")
}
