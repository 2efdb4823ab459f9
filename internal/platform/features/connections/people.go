package connections

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/forward"
)

func (g *gateway) servePeople(w http.ResponseWriter, r *http.Request) error {
	app, err := g.DB.App(r.Context(), g.caller.AppID)
	if err != nil {
		return fmt.Errorf("find app: %w", err)
	}
	list, err := g.People(r.Context(), app.WorkspaceID)
	if err == nil {
		w.Header().Set("Content-Type", "application/json")
		json.NewEncoder(w).Encode(list)
	}
	return err
}

// People lists a workspace's active members as the identity headers describe them, unless its policy forbids that.
func (s *Service) People(ctx context.Context, workspaceID string) (api.ColleagueList, error) {
	list := api.ColleagueList{People: []api.Colleague{}}
	if policies, err := s.DB.IntegrationPolicies(ctx, workspaceID); err != nil {
		return list, fmt.Errorf("find policies: %w", err)
	} else if !policies.People {
		return list, api.Errorf(api.CodeFeatureOff, "This workspace does not let apps and assistants list its people.").
			Then("A workspace admin can allow it in the console, under Integrations.")
	}
	members, err := s.DB.Members(ctx, workspaceID)
	for _, member := range members {
		if member.DeactivatedAt == 0 {
			list.People = append(list.People, api.Colleague(forward.NewIdentity(member.ID, member.Email, member.Name, string(member.Role))))
		}
	}
	return list, err
}
