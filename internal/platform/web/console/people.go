package console

import (
	"slices"

	"github.com/ghosty/ghosty/api"
)

func showPeople(v *visit) error {
	list, err := ask(v, api.ListPeople, api.None{})
	if err != nil {
		return err
	}
	return v.render(peoplePage(v, list.People))
}

func showPerson(v *visit) error { return renderPerson(v, api.OneTimeLink{}) }

func renderPerson(v *visit, reset api.OneTimeLink) error {
	list, err := ask(v, api.ListPeople, api.None{})
	if err != nil {
		return err
	}
	i := slices.IndexFunc(list.People, func(p api.Person) bool { return p.Email == v.personRef().Email })
	if i < 0 {
		return noSuchPage()
	}
	return v.render(personPage(v, list.People[i], reset))
}

func createResetLink(v *visit) error {
	link, err := ask(v, api.CreateResetLink, v.personRef())
	if err != nil {
		return err
	}
	return renderPerson(v, link)
}

func setServerAdmin(v *visit) error {
	return act(v, api.SetServerAdmin, api.SetServerAdminInput{PersonRef: v.personRef(), ServerAdmin: v.field("admin") == "yes"}, "Saved.")
}

func deactivatePerson(v *visit) error {
	return act(v, api.DeactivatePerson, v.personRef(), "The account is deactivated, and signed out everywhere.")
}

func reactivatePerson(v *visit) error {
	return act(v, api.ReactivatePerson, v.personRef(), "They can sign in again.")
}
