package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/terminal"
)

func collaboratorsCommand(term *terminal.Terminal) *cobra.Command {
	show := func(people api.CollaboratorList) {
		rows := [][]string{{people.Owner, "owner"}}
		for _, email := range people.Collaborators {
			rows = append(rows, []string{email, "collaborator"})
		}
		term.Table([]string{"PERSON", "ROLE"}, rows)
		advise(term, people.Note)
	}
	return parent("collaborators", "Choose who may work on an app",
		personCommand(term, "collaborators", "add", api.AddCollaborator, show),
		personCommand(term, "collaborators", "rm", api.RemoveCollaborator, show),
		command[api.CollaboratorList]{
			Use: "list", Aliases: []string{"ls"}, Short: "List who may work on an app", Example: "  ghosty collaborators list",
			Run: operation(api.ListCollaborators, &api.AppRef{}), Show: show,
		}.build(term),
	)
}

func viewersCommand(term *terminal.Terminal) *cobra.Command {
	show := func(people api.ViewerList) {
		list(term, people.Viewers, "Nobody is invited to this app.", []string{"VIEWER", "INVITATION"}, func(email string) []string {
			if slices.Contains(people.Pending, email) {
				return []string{email, "not yet accepted"}
			}
			return []string{email, "accepted"}
		})
		advise(term, people.Note)
	}
	return parent("viewers", "Choose who may open a private app",
		personCommand(term, "viewers", "add", api.InviteViewer, func(invited api.InvitedViewer) {
			advise(term, "Invited "+invited.Email+". Send them "+invited.URL, invited.Note)
		}),
		personCommand(term, "viewers", "rm", api.RemoveViewer, show),
		command[api.ViewerList]{
			Use: "list", Aliases: []string{"ls"}, Short: "List who is invited to open an app", Example: "  ghosty viewers list",
			Run: operation(api.ListViewers, &api.AppRef{}), Show: show,
		}.build(term),
	)
}

// personCommand is an operation on one person's place in an app.
func personCommand[Out any](term *terminal.Terminal, family, verb string, op api.Op[api.AppPerson, Out], show func(Out)) *cobra.Command {
	var in api.AppPerson
	return command[Out]{
		Use: verb + " EMAIL", Short: strings.TrimSuffix(op.Summary, "."), Args: takes(1, 1),
		Example: "  ghosty " + family + " " + verb + " member@example.com",
		Run:     operation(op, &in, &in.Email),
		Show:    show,
	}.build(term)
}
