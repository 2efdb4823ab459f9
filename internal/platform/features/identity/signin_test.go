package identity

import (
	"fmt"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/oauth2"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

func (w *world) start() (api.SignInCode, api.PollSignInInput) {
	w.Helper()
	started := do(w, cli, api.StartSignIn, api.StartSignInInput{Computer: api.Computer{Name: "laptop", Assistant: "Codex"}})
	return api.SignInCode{Code: started.UserCode}, api.PollSignInInput{DeviceCode: started.DeviceCode}
}

func TestAnApprovedCodeGivesOneToken(t *testing.T) {
	eachWorld(t, func(w *world) {
		code, poll := w.start()
		equal(w, "pending", do(w, cli, api.PollSignIn, poll).Pending, true)
		do(w, w.root, api.ApproveSignIn, api.SignInCode{Code: " " + strings.ToLower(strings.ReplaceAll(code.Code, "-", ""))})
		refused(w, api.CodeSignInInvalid, w.root, api.ApproveSignIn, code)

		grants := make(chan api.Grant, 5)
		var polls sync.WaitGroup
		for range cap(grants) {
			polls.Go(func() {
				if polled, err := ops.Invoke(w.Context(), w.registry, cli, api.PollSignIn, poll); err == nil {
					grants <- polled.Grant
				}
			})
		}
		polls.Wait()
		equal(w, "tokens", len(grants), 1)
		grant := <-grants
		equal(w, "life", time.Until(grant.ExpiresAt).Round(day), 90*day)
		device := w.bearer(grant.Token)
		equal(w, "device", fmt.Sprint(device.Via, device.Person.Email, device.WorkspaceID, device.Assistant), fmt.Sprint(ops.ViaDevice, DemoOwner, w.demo.ID, "Codex"))
	})
}

func TestAWaitingPollHearsTheDecision(t *testing.T) {
	eachWorld(t, func(w *world) {
		code, poll := w.start()
		poll.Wait = true
		ended := make(chan error)
		go func() {
			_, err := ops.Invoke(w.Context(), w.registry, cli, api.PollSignIn, poll)
			ended <- err
		}()
		do(w, w.root, api.DenySignIn, code)
		equal(w, "outcome", api.CodeOf(<-ended), api.CodeSignInDenied)
	})
}

func TestAnExpiredCodeCannotBeApproved(t *testing.T) {
	eachWorld(t, func(w *world) {
		code, poll := w.start()
		request, err := w.db.SignInRequestBySecret(w.Context(), digest(poll.DeviceCode))
		storetest.Check(w, err)
		equal(w, "life", request.ExpiresAt, request.CreatedAt.Add(10*time.Minute))
		request.ExpiresAt = store.Now()
		storetest.Check(w, w.db.UpdateSignInRequest(w.Context(), request))
		refused(w, api.CodeSignInExpired, w.root, api.ApproveSignIn, code)
		refused(w, api.CodeSignInExpired, cli, api.PollSignIn, poll)
	})
}

func TestOnlyAMembersConsoleApproves(t *testing.T) {
	eachWorld(t, func(w *world) {
		code, poll := w.start()
		outsider := w.member(storetest.Workspace(w, w.db, "other"), "outsider@example.com", store.RoleOwner)
		refused(w, api.CodeNotSignedIn, stranger, api.ApproveSignIn, code)
		refused(w, api.CodeNoAccess, w.device(w.root), api.ApproveSignIn, code)
		refused(w, api.CodeNoAccess, in(w.demo, outsider), api.ApproveSignIn, code)
		equal(w, "pending", do(w, cli, api.PollSignIn, poll).Pending, true)
	})
}

func TestGuessesAtCodesAreLimited(t *testing.T) {
	eachWorld(t, func(w *world) {
		code, _ := w.start()
		wrong := api.SignInCode{Code: "AAAA-AAAA"}
		for account := range 5 {
			guesser := w.member(w.demo, fmt.Sprintf("guesser%d@example.com", account), store.RoleMember)
			for range 10 {
				refused(w, api.CodeSignInInvalid, guesser, api.GetSignInRequest, wrong)
			}
			guesser.Address = "198.51.100.1"
			refused(w, api.CodeRateLimited, guesser, api.ApproveSignIn, code)
		}
		refused(w, api.CodeRateLimited, w.root, api.GetSignInRequest, code)

		w.root.Address = "198.51.100.2"
		for range 20 { // Right codes cost nothing.
			equal(w, "other network", do(w, w.root, api.GetSignInRequest, code).OtherNetwork, true)
		}
	})
}

func TestGuessesMadeAtOnceAreAllCounted(t *testing.T) {
	eachWorld(t, func(w *world) {
		limit := attemptLimit{"test", store.AttemptCounts{Both: 10, Account: 10, Network: 10}}
		var allowed atomic.Int32
		var guesses sync.WaitGroup
		for i := range 40 {
			guesses.Go(func() {
				if _, err := w.service.countAttempt(w.Context(), limit, fmt.Sprint(i), fmt.Sprintf("2001:db8::%x", i)); err == nil {
					allowed.Add(1)
				}
			})
		}
		guesses.Wait()
		equal(w, "guesses from one IPv6 network", allowed.Load(), 10)
	})
}

func TestAWorkspaceCanSwitchCodesOff(t *testing.T) {
	eachWorld(t, func(w *world) {
		approved, approvedPoll := w.start()
		closed, closedPoll := w.start()
		w.setPolicies(w.root, func(s *api.WorkspaceSettings) { s.DeviceSignIn = false })
		refused(w, api.CodeFeatureOff, w.root, api.ApproveSignIn, approved)
		refused(w, api.CodeFeatureOff, cli, api.PollSignIn, approvedPoll)
		do(w, w.root, api.DenySignIn, closed)
		refused(w, api.CodeFeatureOff, cli, api.PollSignIn, closedPoll)

		refused(w, api.CodeFeatureOff, cli, api.StartSignIn, api.StartSignInInput{})
		storetest.Workspace(w, w.db, "other")
		w.start()
		refused(w, api.CodeFeatureOff, cli, api.StartSignIn, api.StartSignInInput{Workspace: "Demo"})
	})
}

func TestABrowserSignInNeedsItsCodeAndVerifier(t *testing.T) {
	eachWorld(t, func(w *world) {
		w.setPolicies(w.root, func(s *api.WorkspaceSettings) { s.DeviceSignIn = false })
		verifier := oauth2.GenerateVerifier()
		start := api.StartBrowserSignInInput{State: "a&b", CodeChallenge: oauth2.S256ChallengeFromVerifier(verifier)}
		for _, start.RedirectURI = range []string{
			"https://example.com/", "http://localhost:1/", "http://127.0.0.1:1@example.com/", "http://127.0.0.1.example.com:1/",
			"http://127.0.0.1:1/?a", "http://127.0.0.1:1/#a", "javascript://127.0.0.1:1/", "http://a@127.0.0.1:1/", "http://10.0.0.1:1/",
		} {
			refused(w, api.CodeInvalidInput, cli, api.StartBrowserSignIn, start)
		}
		start.RedirectURI = "http://127.0.0.1:4000/callback"
		page, _ := url.Parse(do(w, cli, api.StartBrowserSignIn, start).URL)
		back, _ := url.Parse(do(w, w.root, api.ApproveSignIn, api.SignInCode{Code: page.Query().Get("code")}).Redirect)
		equal(w, "return", back.Host+back.Path+" "+back.Query().Get("state"), "127.0.0.1:4000/callback a&b")

		finish := api.FinishBrowserSignInInput{Code: back.Query().Get("code"), CodeVerifier: verifier}
		refused(w, api.CodeSignInInvalid, cli, api.PollSignIn, api.PollSignInInput{DeviceCode: finish.Code})
		refused(w, api.CodeSignInInvalid, cli, api.FinishBrowserSignIn, api.FinishBrowserSignInInput{Code: finish.Code, CodeVerifier: "another"})
		refused(w, api.CodeSignInInvalid, cli, api.FinishBrowserSignIn, api.FinishBrowserSignInInput{Code: page.Query().Get("code"), CodeVerifier: verifier})
		equal(w, "workspace", do(w, cli, api.FinishBrowserSignIn, finish).Workspace, DemoWorkspace)
		refused(w, api.CodeSignInInvalid, cli, api.FinishBrowserSignIn, finish)
	})
}

func TestRevokingEndsOpenStreamsAndKeepsTheRow(t *testing.T) {
	eachWorld(t, func(w *world) {
		device, colleague := w.device(w.root), w.member(w.demo, "member@example.com", store.RoleAdmin)
		stream, stop := w.registry.Watch(w.Context(), device.Recheck)
		defer stop()
		refused(w, api.CodeNotFound, colleague, api.RevokeDevice, api.DeviceRef{ID: device.CredentialID})
		equal(w, "stream", stream.Err(), nil)

		do(w, w.root, api.RevokeDevice, api.DeviceRef{ID: device.CredentialID})
		equal(w, "stream ended", stream.Err() != nil, true)
		equal(w, "status", do(w, w.root, api.ListDevices, api.None{}).Devices[0].Status, api.DeviceSignedOut)
	})
}

func TestSigningOutAllDevicesCoversEveryWorkspaceAndApproval(t *testing.T) {
	eachWorld(t, func(w *world) {
		elsewhere := w.root
		elsewhere.WorkspaceID = do(w, w.root, api.CreateWorkspace, api.CreateWorkspaceInput{Name: "other"}).ID
		here, there := w.device(w.root), w.device(elsewhere)
		app := storetest.App(w, w.db, w.demo, "site", w.root.Person)
		ci := w.bearer(do(w, w.root, api.CreateAppToken, api.CreateAppTokenInput{AppRef: api.AppRef{App: "site"}, Name: "CI"}).Token)
		equal(w, "token's app", ci.AppID, app.ID)
		code, poll := w.start()
		do(w, w.root, api.ApproveSignIn, code)

		do(w, w.root, api.RevokeAllDevices, api.None{})
		equal(w, "devices work", w.works(here) || w.works(there), false)
		equal(w, "console and CI work", w.works(w.root) && w.works(ci), true)
		refused(w, api.CodeSignInDenied, cli, api.PollSignIn, poll)
	})
}

func TestAnExpiredDeviceIsRefusedAndMarked(t *testing.T) {
	eachWorld(t, func(w *world) {
		credential := store.Credential{Kind: store.DeviceToken, PersonID: w.root.Person.ID, WorkspaceID: w.demo.ID}
		token, _, err := issue(w.Context(), &w.db.Queries, credential, -time.Second)
		storetest.Check(w, err)
		_, err = w.service.Authenticate(w.Context(), token)
		equal(w, "expired token", api.CodeOf(err), api.CodeNotSignedIn)
		equal(w, "status", do(w, w.root, api.ListDevices, api.None{}).Devices[0].Status, api.DeviceExpired)
	})
}

func TestSessionsAndTokensDoNotStandInForEachOther(t *testing.T) {
	eachWorld(t, func(w *world) {
		grant, err := w.service.SignInDevice(w.Context(), w.root.Person, w.demo.ID, api.Computer{})
		storetest.Check(w, err)
		_, err = w.service.AuthenticateSession(w.Context(), grant.Token)
		equal(w, "a token as a cookie", api.CodeOf(err), api.CodeNotSignedIn)

		link, err := w.service.SignInLink(w.Context(), DemoOwner)
		storetest.Check(w, err)
		refused(w, api.CodeNotSignedIn, cli, api.SignInWithLink, linkRef(link))
		_, err = w.service.Authenticate(w.Context(), do(w, stranger, api.SignInWithLink, linkRef(link)).Token)
		equal(w, "a cookie as a token", api.CodeOf(err), api.CodeNotSignedIn)
	})
}

func TestUsingADeviceIsNoted(t *testing.T) {
	eachWorld(t, func(w *world) {
		w.device(w.root)
		for deadline := time.Now().Add(time.Minute); do(w, w.root, api.ListDevices, api.None{}).Devices[0].LastSeen.IsZero(); {
			if time.Now().After(deadline) {
				w.Fatal("the device was never seen")
			}
			time.Sleep(10 * time.Millisecond)
		}
	})
}
