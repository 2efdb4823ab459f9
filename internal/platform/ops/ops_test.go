package ops_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

type input struct {
	api.AppRef
	Label  string `json:"label" audit:"true"`
	Hidden string `json:"hidden,omitempty"`
}

type confirmedInput struct {
	api.AppRef
	api.Confirmation
}

// team is a workspace with one app, and a caller of each standing.
type team struct {
	*testing.T
	db        *store.Store
	registry  *ops.Registry
	workspace store.Workspace
	app       store.App
	callers   map[string]ops.Caller
}

func newTeam(t *testing.T) *team {
	db := storetest.SQLite(t)
	w := &team{T: t, db: db, registry: ops.NewRegistry(db), workspace: storetest.Workspace(t, db, "acme"), callers: map[string]ops.Caller{"stranger": {}}}
	join := func(name string, workspace store.Workspace, role store.Role) {
		w.callers[name] = ops.Caller{Person: storetest.Member(t, db, workspace, name+"@example.com", role), Via: ops.ViaDevice, WorkspaceID: w.workspace.ID}
	}
	for _, name := range []string{"owner", "collaborator", "member"} {
		join(name, w.workspace, store.RoleMember)
	}
	join("admin", w.workspace, store.RoleAdmin)
	join("outsider", storetest.Workspace(t, db, "other"), store.RoleAdmin)
	w.app = storetest.App(t, db, w.workspace, "notes", w.callers["owner"].Person)
	storetest.Check(t, db.AddCollaborator(t.Context(), w.app.ID, w.callers["collaborator"].Person.ID))
	return w
}

// bind declares an operation, and returns a function that calls it.
func bind[In, Out any](w *team, spec api.Spec, handle func(context.Context, *ops.Call, In) (Out, error)) func(ops.Caller, In) (Out, error) {
	spec.Name = store.NewID("op")
	op := api.Op[In, Out]{Spec: &spec}
	ops.Bind(w.registry, op, handle)
	return func(caller ops.Caller, in In) (Out, error) {
		return ops.Invoke(w.Context(), w.registry, caller, op, in)
	}
}

func succeed[In any](context.Context, *ops.Call, In) (api.None, error) { return api.None{}, nil }

func (w *team) want(what string, code api.Code, err error) {
	w.Helper()
	if api.CodeOf(err) != code || code == "" && err != nil {
		w.Errorf("%s: got %q (%v), want %q", what, api.CodeOf(err), err, code)
	}
}

func (w *team) audited() []store.AuditRecord {
	records, err := w.db.AuditRecords(w.Context(), w.workspace.ID, store.AuditFilter{}, 100)
	storetest.Check(w, err)
	return records
}

var notes = input{AppRef: api.AppRef{App: "notes"}, Label: "x"}

func TestEachPermissionAdmitsExactlyWhoItNames(t *testing.T) {
	w := newTeam(t)
	for needs, admitted := range map[api.Permission]string{
		api.Anyone:       "stranger outsider member collaborator owner admin",
		api.SignedIn:     "outsider member collaborator owner admin",
		api.Member:       "member collaborator owner admin",
		api.Collaborator: "collaborator owner admin",
		api.AppOwner:     "owner admin",
		api.Admin:        "admin",
		api.ServerAdmin:  "",
	} {
		call := bind(w, api.Spec{Needs: needs, Effect: api.Read}, succeed[input])
		for name, caller := range w.callers {
			want := api.CodeNoAccess
			if strings.Contains(admitted, name) {
				want = ""
			} else if name == "stranger" {
				want = api.CodeNotSignedIn
			}
			_, err := call(caller, notes)
			w.want(fmt.Sprint(name, " for ", needs), want, err)
		}
	}
}

func TestATokenDoesLessThanItsPerson(t *testing.T) {
	w := newTeam(t)
	device := w.callers["admin"]
	console, token := device, device
	console.Via = ops.ViaConsole
	token.Via, token.AppID = ops.ViaAppToken, w.app.ID
	storetest.App(t, w.db, w.workspace, "payroll", device.Person)

	click := bind(w, api.Spec{Needs: api.Admin, ConsoleOnly: true}, succeed[input])
	ship := bind(w, api.Spec{Needs: api.Collaborator, AppTokens: true}, succeed[input])
	other := bind(w, api.Spec{Needs: api.Collaborator}, succeed[input])
	_, err := click(console, notes)
	w.want("a click", "", err)
	_, err = click(device, notes)
	w.want("a device in place of a click", api.CodeNoAccess, err)
	_, err = ship(token, notes)
	w.want("a token on its app", "", err)
	_, err = ship(token, input{AppRef: api.AppRef{App: "payroll"}, Label: "x"})
	w.want("a token on another app", api.CodeNoAccess, err)
	_, err = other(token, notes)
	w.want("a token on another operation", api.CodeNoAccess, err)
}

func TestACallThatIsRefusedNeverReachesItsHandler(t *testing.T) {
	w := newTeam(t)
	admin := w.callers["admin"]
	foreign := storetest.App(t, w.db, storetest.Workspace(t, w.db, "third"), "notes", admin.Person)
	deleted := storetest.App(t, w.db, w.workspace, "old", admin.Person)
	storetest.Check(t, w.db.DeleteApp(t.Context(), deleted.ID))
	call := bind(w, api.Spec{Needs: api.Collaborator}, func(_ context.Context, _ *ops.Call, in input) (api.None, error) {
		t.Errorf("the handler got %+v", in)
		return api.None{}, nil
	})
	for in, code := range map[input]api.Code{
		{Label: "x"}: api.CodeInvalidInput,
		{AppRef: api.AppRef{App: "no\x00ne"}, Label: "x"}:                 api.CodeAppNotFound,
		{AppRef: api.AppRef{App: "old"}, Label: "x"}:                      api.CodeAppNotFound,
		{AppRef: api.AppRef{AppID: deleted.ID}, Label: "x"}:               api.CodeAppNotFound,
		{AppRef: api.AppRef{App: "notes", AppID: foreign.ID}, Label: "x"}: api.CodeWrongWorkspace,
		{AppRef: notes.AppRef}:                                            api.CodeInvalidInput,
		{AppRef: notes.AppRef, Label: "a\x00b"}:                           api.CodeInvalidInput,
		{AppRef: notes.AppRef, Label: "caf\xe9"}:                          api.CodeInvalidInput,
	} {
		_, err := call(admin, in)
		w.want(fmt.Sprintf("%q", in), code, err)
	}

	_, err := bind(w, api.Spec{Needs: api.Collaborator}, succeed[api.None])(w.callers["member"], api.None{})
	w.want("an operation on an app that names none", api.CodeInternal, err)
}

func TestAConfirmationMustBeTheExactName(t *testing.T) {
	w := newTeam(t)
	call := bind(w, api.Spec{Needs: api.AppOwner, Effect: api.Destructive}, succeed[confirmedInput])
	for typed, code := range map[string]api.Code{"notes": "", "": api.CodeConfirmationMismatch, "Notes": api.CodeConfirmationMismatch} {
		_, err := call(w.callers["owner"], confirmedInput{notes.AppRef, api.Confirmation{Confirm: typed}})
		w.want(typed, code, err)
	}
}

func TestACallerLearnsNothingFromThePlatformsOwnFailure(t *testing.T) {
	w := newTeam(t)
	for cause, code := range map[error]api.Code{errors.New("failed"): api.CodeInternal, syscall.ENOSPC: api.CodeDiskFull} {
		_, err := bind(w, api.Spec{Needs: api.Member}, func(context.Context, *ops.Call, input) (api.None, error) {
			return api.None{}, fmt.Errorf("write /srv/private: %w", cause)
		})(w.callers["member"], notes)
		if w.want(cause.Error(), code, err); strings.Contains(err.Error(), "/srv/private") {
			t.Errorf("the caller was told %v", err)
		}
	}
}

func TestTheAuditLogHasRefusalsButOnlyAcceptedAndMarkedFields(t *testing.T) {
	w := newTeam(t)
	write := bind(w, api.Spec{Needs: api.AppOwner, Effect: api.Write}, succeed[input])
	read := bind(w, api.Spec{Needs: api.AppOwner, Effect: api.Read}, succeed[input])
	read(w.callers["owner"], notes)
	write(w.callers["stranger"], notes)
	write(w.callers["owner"], input{notes.AppRef, "shown", "a secret"})
	write(w.callers["member"], input{notes.AppRef, "a secret", ""})

	got := map[string]string{}
	for _, record := range w.audited() {
		got[record.Email] += fmt.Sprint(record.App, " ", record.Outcome, " ", record.Detail.V)
	}
	if want := "map[member@example.com:notes NO_ACCESS map[] owner@example.com:notes ok map[label:shown]]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestAnOpenReadEndsWhenItsCallerLosesAccess(t *testing.T) {
	w := newTeam(t)
	waiting, ended := make(chan struct{}), make(chan error)
	wait := bind(w, api.Spec{Needs: api.Collaborator, Effect: api.Read}, func(ctx context.Context, _ *ops.Call, _ input) (string, error) {
		close(waiting)
		<-ctx.Done()
		return "private news", nil
	})
	open := bind(w, api.Spec{Needs: api.Collaborator, Effect: api.Read}, func(context.Context, *ops.Call, input) (api.Download, error) {
		return api.Download{Body: io.NopCloser(strings.NewReader("private file"))}, nil
	})
	revoked := w.callers["admin"]
	revoked.Recheck = func(context.Context) error { return api.NotSignedIn() }
	downloads := map[api.Code]api.Download{}
	for code, caller := range map[api.Code]ops.Caller{"": w.callers["owner"], api.CodeNoAccess: w.callers["collaborator"], api.CodeNotSignedIn: revoked} {
		download, err := open(caller, notes)
		storetest.Check(t, err)
		defer download.Body.Close()
		downloads[code] = download
	}
	go func() {
		_, err := wait(w.callers["collaborator"], notes)
		ended <- err
	}()
	<-waiting

	storetest.Check(t, w.db.RemoveCollaborator(t.Context(), w.app.ID, "collaborator@example.com"))
	w.db.Notify(store.TopicAccess, "")
	w.want("a long poll", api.CodeNoAccess, <-ended)
	for code, download := range downloads {
		_, err := io.ReadAll(download.Body)
		w.want("a download", code, err)
	}
}
