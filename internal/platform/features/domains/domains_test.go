package domains

import (
	"context"
	"net"
	"testing"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/e2e/authority"
	"github.com/ghosty/ghosty/internal/platform/infra/hosts"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func TestADomainIsServedOnlyWhileDNSProvesIt(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		const host = "shop.example.test"
		ctx, dns := t.Context(), authority.StartDNS(t)
		var told []api.Domain
		s := New(Options{
			DB: db, Names: hosts.Names{Scheme: "https", Domain: "apps.test"},
			Resolver: &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
				return new(net.Dialer).DialContext(ctx, network, dns.Address)
			}},
			ProofMissing: func(_ string, domain api.Domain) { told = append(told, domain) },
		})
		workspace := storetest.Workspace(t, db, "acme")
		app := storetest.App(t, db, workspace, "shop", storetest.Member(t, db, workspace, "admin@example.com", store.RoleAdmin))
		added, err := s.add(ctx, &ops.Call{App: app}, api.DomainRef{Domain: host})
		storetest.Check(t, err)
		proof := added.Records[0]

		check := func(when string, wantServed bool, wantTold int) store.Domain {
			t.Helper()
			storetest.Check(t, s.CheckAll(ctx))
			served, err := db.VerifiedDomains(ctx, "")
			storetest.Check(t, err)
			if (len(served) == 1) != wantServed || len(told) != wantTold {
				t.Fatalf("%s: served %v, told %v", when, served, told)
			}
			domain, err := db.Domain(ctx, app.ID, host)
			storetest.Check(t, err)
			return domain
		}
		missingFor := func(span time.Duration) {
			storetest.Check(t, db.NoteMissingProof(ctx, store.Domain{AppID: app.ID, Host: host}, store.Now().Add(-span)))
		}

		check("with no proof", false, 0)
		dns.SetText(proof.Name, proof.Value)
		check("with its proof", true, 0)

		dns.SetText(proof.Name)
		first := check("just after the proof went", true, 0)
		if again := check("soon after", true, 0); first.MissingSince == 0 || again.MissingSince != first.MissingSince {
			t.Fatalf("the proof is missing since %v, then since %v", first.MissingSince, again.MissingSince)
		}
		missingFor(warnAfter)
		check("hours later", true, 1)
		dns.SetText(proof.Name, proof.Value)
		if back := check("with the proof back", true, 1); back.MissingSince != 0 {
			t.Fatal("a proof that came back still counts as missing")
		}

		dns.SetText(proof.Name, "someone else's")
		missingFor(stopAfter)
		check("days later", false, 2)
		check("once it has stopped", false, 2)
		if told[0].StopsAt.IsZero() || told[1].Verified {
			t.Errorf("admins were told %+v", told)
		}
		dns.SetText(proof.Name, proof.Value)
		check("with the proof back at last", true, 2)
	})
}
