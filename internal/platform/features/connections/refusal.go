package connections

import (
	"context"
	"errors"
	"net/url"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// Refusal returns what a call would be refused with now, or nil if it would pass. It takes the two names in the log's
// note of a refusal. For an integration the second is its name, then for HTTP a slash, the method and the path.
func (s *Service) Refusal(ctx context.Context, caller store.EnvironmentKey, target, capability string) (*api.Error, error) {
	var err error
	if g := s.newGateway(caller); target == integrationsTarget {
		err = g.checkIntegrationCall(ctx, capability)
	} else {
		var connection store.Connection
		if connection, err = g.granted(ctx, target, capability); err == nil {
			_, err = g.findSite(connection)
		}
	}
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal, nil
	}
	return nil, err
}

func (g *gateway) checkIntegrationCall(ctx context.Context, call string) error {
	name, request, _ := strings.Cut(call, "/")
	if name == api.MailIntegration {
		found, err := g.mailGrant(ctx)
		if err != nil {
			return err
		} else if request == outsider {
			return found.refuseOutsider()
		}
		return g.spend(ctx, g.useKey(name), name, found.allowance, 0)
	}
	found, err := g.grant(ctx, name)
	if err != nil {
		return err
	}
	method, path, _ := strings.Cut(request, "/")
	if below, unparsed := url.Parse("https://integration/" + path); method != "" && unparsed == nil {
		if err := found.covers(method, below); err != nil {
			return err
		}
	}
	return g.spend(ctx, found.use, name, found.limits.DailyCalls, 0)
}
