// Package domains lets an app answer on a host name of the team's own, once DNS has proved that it is theirs.
package domains

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/hosts"
	"github.com/ghosty/ghosty/internal/platform/ops"
	"github.com/ghosty/ghosty/internal/platform/store"
)

const (
	// proofLabel is where below a host its proof is looked for.
	proofLabel = "_ghosty."
	mostPerApp = 20
	// patience is how long the server goes on looking for a proof by itself.
	patience   = 7 * 24 * time.Hour
	lookupTime = 10 * time.Second
)

// Service answers the operations on domains.
type Service struct {
	db       *store.Store
	names    hosts.Names
	resolver *net.Resolver
}

// New returns a service that looks proofs up with a resolver.
func New(db *store.Store, names hosts.Names, resolver *net.Resolver) *Service {
	return &Service{db: db, names: names, resolver: resolver}
}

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
	case hosts.Within(host, s.names.Domain):
		return api.Domain{}, api.Errorf(api.CodeInvalidInput, "The names in %s belong to the server itself.", s.names.Domain).
			Then("Choose a domain outside it.")
	}

	var domain store.Domain
	err := s.db.Tx(ctx, func(q *store.Queries) error {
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
		domain, err = s.db.Domain(ctx, app.ID, host)
	}
	if errors.Is(err, store.ErrNotFound) {
		err = api.Errorf(api.CodeNotFound, "The app %s has no domain %.80q.", app.Name, typed).
			Then("`ghosty domains list` shows its domains, and `ghosty domains add` adds one.")
	}
	return domain, err
}

func (s *Service) verify(ctx context.Context, call *ops.Call, in api.DomainRef) (api.Domain, error) {
	domain, err := s.find(ctx, call.App, in.Domain)
	if err == nil && domain.VerifiedAt == 0 {
		err = s.prove(ctx, domain)
		domain.VerifiedAt = store.Now()
	}
	return s.describe(domain), err
}

// prove starts serving a domain if DNS holds its proof.
func (s *Service) prove(ctx context.Context, domain store.Domain) error {
	lookup, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	name := proofLabel + domain.Host
	texts, err := s.resolver.LookupTXT(lookup, name+".")
	if !slices.ContainsFunc(texts, func(text string) bool { return strings.EqualFold(strings.Trim(text, `" `), domain.Proof) }) {
		found := "DNS has no TXT record " + name + " yet"
		if len(texts) > 0 {
			found = "The TXT record " + name + " has another value"
		} else if failure, ok := errors.AsType[*net.DNSError](err); ok && !failure.IsNotFound {
			found = "DNS gave no answer about " + name
		}
		return api.Errorf(api.CodeDomainNotVerified, "%s, so the app is not served on %s.", found, domain.Host).
			Then("Create it with the value %s, give DNS a few minutes, and try again.", domain.Proof)
	}
	if err := s.db.Tx(ctx, func(q *store.Queries) error { return q.VerifyDomain(ctx, domain) }); err != nil {
		return fmt.Errorf("verify domain: %w", err)
	}
	// Another app may have had the host.
	s.db.Notify(store.TopicApp, "")
	return nil
}

// VerifyRecent looks for the proofs of the domains that were added lately.
func (s *Service) VerifyRecent(ctx context.Context) error {
	waiting, err := s.db.UnverifiedDomains(ctx, store.Now().Add(-patience))
	for _, domain := range waiting {
		if failure := s.prove(ctx, domain); api.CodeOf(failure) != api.CodeDomainNotVerified {
			err = errors.Join(err, failure)
		}
	}
	return err
}

func (s *Service) list(ctx context.Context, call *ops.Call, _ api.AppRef) (api.DomainList, error) {
	domains, err := s.db.Domains(ctx, call.App.ID)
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
	if err := s.db.RemoveDomain(ctx, domain.AppID, domain.Host); err != nil && !errors.Is(err, store.ErrNotFound) {
		return api.DomainList{}, fmt.Errorf("remove domain: %w", err)
	}
	s.db.Notify(store.TopicApp, domain.AppID)
	return s.list(ctx, call, in.AppRef)
}

func (s *Service) describe(domain store.Domain) api.Domain {
	described := api.Domain{
		Domain: domain.Host, URL: s.names.Origin(domain.Host), Verified: domain.VerifiedAt != 0,
		Records: []api.DNSRecord{
			{Type: "TXT", Name: proofLabel + domain.Host, Value: domain.Proof},
			{Type: "CNAME", Name: domain.Host, Value: s.names.Domain},
		},
	}
	if !described.Verified {
		described.Next = fmt.Sprintf("Create both records where the domain's DNS is kept. If it allows no CNAME there, use the address records of %s. "+
			"The server looks every few minutes for a week; `ghosty domains verify %s` looks now.", s.names.Domain, domain.Host)
	}
	return described
}
