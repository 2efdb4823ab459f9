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
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

const (
	// proofLabel is where below a host its proof is looked for.
	proofLabel = "_ghosty."
	lookupTime = 10 * time.Second
	// recent is how long a new domain counts as one whose records someone is about to create.
	recent = 7 * 24 * time.Hour

	// Once a proof has been missing for warnAfter, admins are told. After stopAfter the domain is no longer served,
	// since it may be in other hands. A lookup that fails counts as missing, or its new holder could make them all fail.
	warnAfter = 3 * time.Hour
	stopAfter = 3 * 24 * time.Hour
)

// CheckRecent looks for the proofs that domains added lately are waiting for.
func (s *Service) CheckRecent(ctx context.Context) error {
	waiting, err := s.DB.UnverifiedDomains(ctx, store.Now().Add(-recent))
	return errors.Join(err, s.checkEach(ctx, waiting))
}

// CheckAll looks for the proof of every domain.
func (s *Service) CheckAll(ctx context.Context) error {
	domains, err := s.DB.AllDomains(ctx)
	return errors.Join(err, s.checkEach(ctx, domains))
}

func (s *Service) checkEach(ctx context.Context, domains []store.Domain) (err error) {
	for _, domain := range domains {
		missing := s.lookUp(ctx, domain)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case missing == nil:
			err = errors.Join(err, s.proofFound(ctx, domain))
		default:
			err = errors.Join(err, s.proofMissing(ctx, domain))
		}
	}
	return err
}

// lookUp returns nil if DNS holds a domain's proof, and otherwise what it holds instead.
func (s *Service) lookUp(ctx context.Context, domain store.Domain) *api.Error {
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	name := proofLabel + domain.Host
	texts, err := s.Resolver.LookupTXT(ctx, name+".")
	if slices.ContainsFunc(texts, func(text string) bool { return strings.EqualFold(strings.Trim(text, `" `), domain.Proof) }) {
		return nil
	}
	problem := "DNS has no TXT record %s."
	if len(texts) > 0 {
		problem = "The TXT record %s has another value."
	} else if failure, ok := errors.AsType[*net.DNSError](err); ok && !failure.IsNotFound {
		problem = "DNS gave no answer about %s."
	}
	return api.Errorf(api.CodeDomainNotVerified, problem, name).
		Then("Create it with the value %s, give DNS a few minutes, and try again.", domain.Proof)
}

// proofFound serves a domain, unless it has been removed meanwhile.
func (s *Service) proofFound(ctx context.Context, domain store.Domain) error {
	if domain.VerifiedAt != 0 && domain.MissingSince == 0 {
		return nil
	}
	err := s.DB.Tx(ctx, func(q *store.Queries) error { return q.VerifyDomain(ctx, domain) })
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return fmt.Errorf("verify domain: %w", err)
	}
	s.DB.Notify(store.TopicApp, "") // Another app may have had the host.
	return nil
}

// proofMissing takes a domain that is served one step towards being stopped.
func (s *Service) proofMissing(ctx context.Context, domain store.Domain) error {
	switch now := store.Now(); {
	case domain.VerifiedAt == 0:
	case domain.MissingSince == 0:
		return s.DB.NoteMissingProof(ctx, domain, now)
	case now >= domain.MissingSince.Add(stopAfter):
		err := s.DB.UnverifyDomain(ctx, domain)
		if errors.Is(err, store.ErrNotFound) {
			return nil
		} else if err != nil {
			return fmt.Errorf("stop serving domain: %w", err)
		}
		s.DB.Notify(store.TopicApp, domain.AppID)
		domain.VerifiedAt = 0
		s.ProofMissing(domain.AppID, s.describe(domain))
	case now >= domain.MissingSince.Add(warnAfter):
		s.ProofMissing(domain.AppID, s.describe(domain))
	}
	return nil
}
