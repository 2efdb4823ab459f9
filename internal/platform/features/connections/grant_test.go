package connections

import (
	"context"
	"io"
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
	"github.com/ghosty/ghosty/internal/platform/infra/vault"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// withMail is a notifier whose server has a mail server.
type withMail struct{}

func (withMail) IntegrationUsedUp(store.UseKey, string, *api.Error)              {}
func (withMail) PrivateAddressRequested(context.Context, string, string, string) {}
func (withMail) CanMail(context.Context) (bool, error)                           { return true, nil }
func (withMail) MailAs(context.Context, string, []string, []byte) error          { return nil }

// newApp returns a service that may dial nothing, and an app of kim@mail.example.
func newApp(t *testing.T) (*Service, store.App) {
	db := storetest.SQLite(t)
	acme := storetest.Workspace(t, db, "acme")
	app := storetest.App(t, db, acme, "shop", storetest.Member(t, db, acme, "kim@mail.example", store.RoleOwner))
	return New(Options{
		DB: db, Registry: ops.NewRegistry(db), Vault: vault.New([vault.KeySize]byte{1}), Notifier: withMail{},
		Permits: func(netip.Addr, bool) bool { return false },
	}), app
}

func TestALookAlikeOfAMembersAddressIsAnOutsiders(t *testing.T) {
	s, app := newApp(t)
	g := s.newGateway(store.EnvironmentKey{AppID: app.ID})
	for recipient, want := range map[string]bool{"KIM@Mail.example": true, "kim@ma\u0130l.example": false, "\u212aim@mail.example": false} {
		if err := g.admitRecipient(t.Context(), recipient); (err == nil) != want {
			t.Errorf("%s: %v", recipient, err)
		}
	}
}

func TestAPreviewLosesItsOpenConnectionWithTheLiveCredential(t *testing.T) {
	s, app := newApp(t)
	s.ServePostgres = func(_ context.Context, client net.Conn, config *pgconn.Config, _ func(error) string) {
		io.WriteString(client, config.User)
		io.Copy(client, client)
	}
	admin := &ops.Call{Workspace: store.Workspace{ID: app.WorkspaceID}}
	in := api.SetIntegrationInput{Credential: "live:password"}
	in.Name, in.Preset, in.Address, in.Open, in.Testing = "sales", "postgres", "postgres://db.example/sales", true, api.TestingSame
	save := func() {
		_, err := s.setIntegration(t.Context(), admin, in)
		storetest.Check(t, err)
		in.Replace, in.Credential = true, ""
	}
	save()
	stored, err := s.DB.IntegrationNamed(t.Context(), app.WorkspaceID, "sales")
	storetest.Check(t, err)
	storetest.Check(t, s.DB.RequestConnection(t.Context(), store.Connection{ID: "conn", CallerID: app.ID, TargetID: stored.ID}))
	hears := func(conn net.Conn, want string) {
		t.Helper()
		got := make([]byte, len(want))
		if _, err := io.ReadFull(conn, got); string(got) != want {
			t.Fatalf("heard %q, want %q: %v", got, want, err)
		}
	}
	connect := func(preview, role string) net.Conn {
		near, far := net.Pipe()
		t.Cleanup(func() { near.Close() })
		near.SetDeadline(time.Now().Add(time.Minute))
		go s.newGateway(store.EnvironmentKey{AppID: app.ID, Preview: preview}).serveSocket(t.Context(), far, "sales", api.IntegrationPostgres)
		hears(near, role)
		return near
	}
	live, preview := connect("", "live"), connect("next", "live")

	in.Testing, in.TestCredential = api.TestingSeparate, "test:password"
	save()
	if _, err := preview.Read(make([]byte, 1)); err != io.EOF {
		t.Errorf("the preview's connection was not closed: %v", err)
	}
	connect("next", "test")
	io.WriteString(live, "still")
	hears(live, "still")
}
