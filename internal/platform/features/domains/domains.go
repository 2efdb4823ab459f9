// Package domains lets an app answer on a host name of the team's own, for as long as DNS proves that it is theirs.
package domains

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/hosts"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

const mostPerApp = 20

// Options are what domains need.
type Options struct {
	DB    *store.Store
	Names hosts.Names
	// Resolver looks proofs up.
	Resolver *net.Resolver
	// ProofMissing hears, at each check, of a domain that is about to stop, and once more when it has stopped.
	ProofMissing func(appID string, domain api.Domain)
}

// Service answers the operations on domains.
type Service struct{ Options }

// New returns the service. Call CheckRecent every few minutes, and CheckAll every hour.
func New(options Options) *Service { return &Service{options} }

// Bind gives its operations their handlers.
func (s *Service) Bind(r *ops.Registry) {
	ops.Bind(r, api.AddDomain, s.add)
	ops.Bind(r, api.VerifyDomain, s.verify)
	ops.Bind(r, api.ListDomains, s.list)
	ops.Bind(r, api.RemoveDomain, s.remove)
}

func (s *Service) add(ctx context.Context, call *ops.Call, in api.DomainRef) (api.Domain, error) {
	host, ok := hosts.Parse(in.Domain)
	switch {
	case !ok || !strings.Contains(host, ".") || hosts.Within(host, "localhost"):
		return api.Domain{}, api.Errorf(api.CodeInvalidInput, "%.80q is not a domain that DNS can point here.", in.Domain).
			Then("Write one host name, such as shop.example.com, with no port, path or *.")
	case hosts.Within(host, s.Names.Domain):
		return api.Domain{}, api.Errorf(api.CodeInvalidInput, "The names in %s belong to the server itself.", s.Names.Domain).
			Then("Choose a domain outside it.")
	}

	var domain store.Domain
	err := s.DB.Tx(ctx, func(q *store.Queries) error {
		err := q.ClaimDomain(ctx, store.Domain{AppID: call.App.ID, Host: host, Proof: store.NewID("ghosty"), CreatedAt: store.Now()})
		if err != nil {
			return err
		}
		if claims, err := q.Domains(ctx, call.App.ID); err != nil {
			return err
		} else if len(claims) > mostPerApp {
			return api.Errorf(api.CodeTooLarge, "An app can have %d domains at most.", mostPerApp).Then("Remove one with `ghosty domains rm`.")
		}
		domain, err = q.Domain(ctx, call.App.ID, host)
		return err
	})
	return s.describe(domain), err
}

func (s *Service) find(ctx context.Context, app store.App, typed string) (store.Domain, error) {
	domain, err := store.Domain{}, store.ErrNotFound
	if host, ok := hosts.Parse(typed); ok {
		domain, err = s.DB.Domain(ctx, app.ID, host)
	}
	if errors.Is(err, store.ErrNotFound) {
		err = api.Errorf(api.CodeNotFound, "The app %s has no domain %.80q.", app.Name, typed).
			Then("`ghosty domains list` shows its domains, and `ghosty domains add` adds one.")
	}
	return domain, err
}

func (s *Service) verify(ctx context.Context, call *ops.Call, in api.DomainRef) (api.Domain, error) {
	domain, err := s.find(ctx, call.App, in.Domain)
	if err != nil {
		return api.Domain{}, err
	}
	if missing := s.lookUp(ctx, domain); missing != nil {
		return api.Domain{}, missing
	}
	if err := s.proofFound(ctx, domain); err != nil {
		return api.Domain{}, err
	}
	domain, err = s.find(ctx, call.App, in.Domain)
	return s.describe(domain), err
}

func (s *Service) list(ctx context.Context, call *ops.Call, _ api.AppRef) (api.DomainList, error) {
	domains, err := s.DB.Domains(ctx, call.App.ID)
	list := api.DomainList{Domains: []api.Domain{}}
	for _, domain := range domains {
		list.Domains = append(list.Domains, s.describe(domain))
	}
	return list, err
}

func (s *Service) remove(ctx context.Context, call *ops.Call, in api.DomainRef) (api.DomainList, error) {
	domain, err := s.find(ctx, call.App, in.Domain)
	if err != nil {
		return api.DomainList{}, err
	}
	if err := s.DB.RemoveDomain(ctx, domain.AppID, domain.Host); err != nil && !errors.Is(err, store.ErrNotFound) {
		return api.DomainList{}, fmt.Errorf("remove domain: %w", err)
	}
	s.DB.Notify(store.TopicApp, domain.AppID)
	return s.list(ctx, call, in.AppRef)
}

func (s *Service) describe(domain store.Domain) api.Domain {
	described := api.Domain{
		Domain: domain.Host, URL: s.Names.Origin(domain.Host), Verified: domain.VerifiedAt != 0,
		Records: []api.DNSRecord{
			{Type: "TXT", Name: proofLabel + domain.Host, Value: domain.Proof},
			{Type: "CNAME", Name: domain.Host, Value: s.Names.Domain},
		},
	}
	switch {
	case !described.Verified:
		described.Next = fmt.Sprintf("Create both records where the domain's DNS is kept, and leave them there. If it allows no CNAME there, "+
			"use the address records of %s. The server keeps looking for them; `ghosty domains verify %s` looks now.", s.Names.Domain, domain.Host)
	case domain.MissingSince != 0:
		described.StopsAt = domain.MissingSince.Add(stopAfter).Time()
		described.Next = fmt.Sprintf("Its TXT record has gone from DNS. Put it back before %s, or the app will stop answering there.",
			described.StopsAt.Format("2 January, 15:04 MST"))
	}
	return described
}
