package identity

import (
	"fmt"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
)

func TestManyPeopleAreInvitedAtOnce(t *testing.T) {
	eachWorld(t, func(w *world) {
		refused(w, api.CodeInvalidInput, w.root, api.InviteMembers, api.InviteMembersInput{Emails: "first@example.com, oops"})
		made := do(w, w.root, api.InviteMembers, api.InviteMembersInput{Emails: "A@example.com\nb@example.com c@example.com " + DemoOwner, Role: api.RoleAdmin}).Invites
		equal(w, "an owner stays one", made[3], api.Invite{Email: DemoOwner, Role: api.RoleOwner, Joined: true})

		refused(w, api.CodeInvalidInput, stranger, api.AcceptInvite, api.NewAccountInput{LinkRef: linkRef(made[0].URL), Password: "short"})
		w.claim(made[0].URL)
		equal(w, "role", w.role(w.demo, "a@example.com"), store.RoleAdmin)
		do(w, w.root, api.CancelInvite, who("B@example.com"))
		w.invite(w.root, "c@example.com")
		for _, spent := range made[:3] {
			refused(w, api.CodeSignInInvalid, stranger, api.GetLink, linkRef(spent.URL))
		}
		open := do(w, w.root, api.ListInvites, api.None{}).Invites
		equal(w, "open invitations", fmt.Sprint(len(open), open[0].Email, open[0].URL), "1c@example.com")
	})
}

func TestAnInvitationNeverOpensAnExistingAccount(t *testing.T) {
	eachWorld(t, func(w *world) {
		early := w.invite(w.root, "member@example.com")
		member := w.member(storetest.Workspace(w, w.db, "other"), "member@example.com", store.RoleOwner)
		accept := api.NewAccountInput{LinkRef: linkRef(early.URL), Password: password}
		refused(w, api.CodeNotSignedIn, stranger, api.AcceptInvite, accept)
		refused(w, api.CodeNotSignedIn, w.root, api.AcceptInvite, accept)

		equal(w, "new session", do(w, member, api.AcceptInvite, accept).Token, "")
		equal(w, "role", w.role(w.demo, "member@example.com"), store.RoleMember)
		refused(w, api.CodeSignInInvalid, stranger, api.SignInWithPassword, api.PasswordInput{Email: "member@example.com", Password: password})
	})
}

func TestAClaimedAddressGainsNothingThatIsLaterGivenToIt(t *testing.T) {
	eachWorld(t, func(w *world) {
		const boss = "boss@example.com"
		builder := w.member(w.demo, "builder@example.com", store.RoleMember)
		toy, payroll := storetest.App(w, w.db, w.demo, "toy", builder.Person), storetest.App(w, w.db, w.demo, "payroll", w.root.Person)
		do(w, w.root, api.InviteViewer, viewer(payroll, boss))
		impostor := w.claim(do(w, builder, api.InviteViewer, viewer(toy, boss)).URL)

		do(w, w.root, api.InviteViewer, viewer(payroll, boss))
		equal(w, "joined", w.invite(w.root, boss).Joined, false)
		w.setPolicies(w.root, func(s *api.WorkspaceSettings) { s.JoinDomains = []string{"example.com"} })
		do(w, stranger, api.SignInWithPassword, api.PasswordInput{Email: boss, Password: password})
		refused(w, api.CodeNoAccess, w.root, api.SetServerAdmin, api.SetServerAdminInput{PersonRef: who(boss), ServerAdmin: true})
		equal(w, "the impostor's role", w.role(w.demo, boss), "")
		equal(w, "the impostor's apps", w.sharedApps(impostor), 1)

		reset := do(w, w.root, api.CreateResetLink, who(boss))
		owner := w.browser(do(w, stranger, api.ResetPassword, api.ResetPasswordInput{LinkRef: linkRef(reset.URL), Password: "the real password"}))
		equal(w, "the impostor works", w.works(impostor), false)
		equal(w, "the real person's role", w.role(w.demo, boss), store.RoleMember)
		equal(w, "the real person's apps", w.sharedApps(owner), 2)
	})
}

func TestOnlyAnAdministratorInPersonVouchesForAnAddress(t *testing.T) {
	eachWorld(t, func(w *world) {
		w.claim(w.invite(w.root, "by-hand@example.com").URL)
		w.claim(w.invite(w.device(w.root), "by-token@example.com").URL)
		otherAdmin := w.member(storetest.Workspace(w, w.db, "other"), "other@example.com", store.RoleOwner)
		equal(w, "invited in the console", w.invite(otherAdmin, "by-hand@example.com").Joined, true)
		equal(w, "invited by a device", w.invite(otherAdmin, "by-token@example.com").Joined, false)
	})
}

func TestAViewerGetsOneAppAndNoMembership(t *testing.T) {
	eachWorld(t, func(w *world) {
		app := storetest.App(w, w.db, w.demo, "site", w.root.Person)
		invited := do(w, w.root, api.InviteViewer, viewer(app, "Guest@example.org"))
		equal(w, "listed before accepting", fmt.Sprint(do(w, w.root, api.ListViewers, api.AppRef{App: "site"}).Viewers), "[guest@example.org]")
		session := do(w, stranger, api.AcceptInvite, api.NewAccountInput{LinkRef: linkRef(invited.URL), Password: password})
		equal(w, "goes on to", session.Next, "https://site.demo.ghosty.test")
		guest := w.browser(session)
		refused(w, api.CodeNoAccess, in(w.demo, guest), api.ListMembers, api.None{})

		member := w.member(w.demo, "member@example.com", store.RoleMember)
		equal(w, "a member's link", do(w, w.root, api.InviteViewer, viewer(app, "member@example.com")).URL, session.Next)
		equal(w, "apps", w.sharedApps(guest)+w.sharedApps(member), 2)

		late := do(w, w.root, api.InviteViewer, viewer(app, "late@example.org"))
		do(w, w.root, api.RemoveViewer, viewer(app, "late@example.org"))
		refused(w, api.CodeSignInInvalid, stranger, api.GetLink, linkRef(late.URL))
		refused(w, api.CodeNotFound, w.root, api.RemoveViewer, viewer(app, "gest@example.org"))
		do(w, w.root, api.RemoveViewer, viewer(app, "GUEST@example.org"))
		equal(w, "apps after removal", w.sharedApps(guest), 0)
	})
}

func TestNobodyGivesARoleAboveTheirOwn(t *testing.T) {
	eachWorld(t, func(w *world) {
		admin := w.member(w.demo, "admin@example.com", store.RoleAdmin)
		refused(w, api.CodeNoAccess, admin, api.SetRole, api.SetRoleInput{PersonRef: who("admin@example.com"), Role: api.RoleOwner})
		refused(w, api.CodeNoAccess, admin, api.SetRole, api.SetRoleInput{PersonRef: who(DemoOwner), Role: api.RoleMember})
		refused(w, api.CodeNoAccess, admin, api.RemoveMember, api.RemoveMemberInput{PersonRef: who(DemoOwner)})
		refused(w, api.CodeNoAccess, admin, api.InviteMembers, api.InviteMembersInput{Emails: "alias@example.com", Role: api.RoleOwner})
		refused(w, api.CodeNoAccess, w.device(w.root), api.InviteMembers, api.InviteMembersInput{Emails: "alias@example.com", Role: api.RoleAdmin})

		kept := do(w, admin, api.InviteMembers, api.InviteMembersInput{Emails: "alias@example.com", Role: api.RoleAdmin}).Invites[0]
		do(w, w.root, api.SetRole, api.SetRoleInput{PersonRef: who("admin@example.com"), Role: api.RoleMember})
		refused(w, api.CodeSignInInvalid, stranger, api.GetLink, linkRef(kept.URL))
	})
}

func TestAWorkspaceKeepsAnOwner(t *testing.T) {
	eachWorld(t, func(w *world) {
		w.member(w.demo, "next@example.com", store.RoleAdmin)
		leave := api.RemoveMemberInput{PersonRef: who(DemoOwner), HandOverTo: "next@example.com"}
		refused(w, api.CodeInvalidInput, w.root, api.SetRole, api.SetRoleInput{PersonRef: who(DemoOwner), Role: api.RoleAdmin})
		refused(w, api.CodeInvalidInput, w.root, api.RemoveMember, leave)
		do(w, w.root, api.SetRole, api.SetRoleInput{PersonRef: who("next@example.com"), Role: api.RoleOwner})
		do(w, w.root, api.RemoveMember, leave)
		equal(w, "role", w.role(w.demo, DemoOwner), "")
	})
}

func TestRemovingAMemberEndsTheirAccessAndHandsOverTheirApps(t *testing.T) {
	eachWorld(t, func(w *world) {
		leaver, heir := w.member(w.demo, "leaver@example.com", store.RoleAdmin), w.member(w.demo, "heir@example.com", store.RoleMember)
		other := storetest.Workspace(w, w.db, "other")
		storetest.Check(w, w.db.SetMember(w.Context(), other.ID, leaver.Person.ID, store.RoleMember))
		here, there := w.device(leaver), w.device(in(other, leaver))
		site, kept := storetest.App(w, w.db, w.demo, "site", leaver.Person), storetest.App(w, w.db, other, "site", leaver.Person)
		do(w, leaver, api.InviteViewer, viewer(site, "leaver@example.com"))
		backDoor := w.invite(leaver, "alias@example.com")

		refused(w, api.CodeInvalidInput, w.root, api.RemoveMember, api.RemoveMemberInput{PersonRef: who("leaver@example.com"), HandOverTo: "leaver@example.com"})
		do(w, w.root, api.RemoveMember, api.RemoveMemberInput{PersonRef: who("Leaver@example.com"), HandOverTo: "heir@example.com"})
		refused(w, api.CodeNoAccess, leaver, api.ListMembers, api.None{})
		refused(w, api.CodeSignInInvalid, stranger, api.GetLink, linkRef(backDoor.URL))
		equal(w, "their devices here and elsewhere", fmt.Sprint(w.works(here), w.works(there)), "false true")
		equal(w, "apps they view", w.sharedApps(leaver), 0)
		for id, owner := range map[string]string{site.ID: heir.Person.ID, kept.ID: leaver.Person.ID} {
			app, err := w.db.App(w.Context(), id)
			storetest.Check(w, err)
			equal(w, "owner", app.OwnerID, owner)
		}
		equal(w, "the heir's apps", do(w, heir, api.ListMembers, api.None{}).Members[0].Apps, 1)
	})
}

func TestPoliciesAreCheckedAndAnnounced(t *testing.T) {
	eachWorld(t, func(w *world) {
		admin := w.member(w.demo, "admin@example.com", store.RoleAdmin)
		for _, bad := range []api.WorkspaceSettings{
			{PublicPolicy: "open"},
			{PublicPolicy: "allowed", DiagnosisAllowance: -1},
			{PublicPolicy: "allowed", JoinDomains: []string{"admin@example.com"}},
		} {
			refused(w, api.CodeInvalidInput, w.root, api.SetWorkspaceSettings, bad)
		}
		refused(w, api.CodeNoAccess, admin, api.SetWorkspaceSettings, api.WorkspaceSettings{PublicPolicy: "allowed", JoinDomains: []string{"example.org"}})
		w.setPolicies(w.root, func(s *api.WorkspaceSettings) { s.JoinDomains = []string{"@Example.ORG"} })

		announced := false
		w.db.Subscribe(store.TopicApp, func(string) { announced = true })
		w.setPolicies(admin, func(s *api.WorkspaceSettings) { s.PublicPolicy, s.DiagnosisAllowance = "forbidden", 3 })
		equal(w, "announced", announced, true)
		equal(w, "policies", fmt.Sprint(do(w, admin, api.GetWorkspaceSettings, api.None{})), "{forbidden true true 3 [example.org]}")
	})
}
