package diagnosis

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/features/diagnosis/rules"
	"github.com/ghosty/ghosty/internal/platform/infra/logs"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// noteLag is how long before a failure the refusal that caused it may have been noted: repeats are not.
const noteLag = 15 * time.Second

// gatherCalls adds the calls to other apps that the app's log says were refused between two times.
// The app can print such a line too, so only the names are taken from it.
func (s *Service) gatherCalls(ctx context.Context, facts *rules.Facts, since, until time.Time) error {
	const mostCalls = 3
	lines, err := s.readOutput(ctx, facts, logs.Query{Since: since, Until: until, Grep: string(api.CodeConnectionNotApproved)})
	if err != nil {
		return err
	}
	caller := store.EnvironmentKey{AppID: facts.Deploy.AppID, Preview: facts.Preview}
	for _, line := range slices.Backward(lines) {
		target, capability, found := logs.ParseRefusedCall(line)
		name, _, _ := strings.Cut(capability, "/")
		if !found || target != api.IntegrationsTarget && appconfig.CheckName(target) != nil || appconfig.CheckIdentifier(name) != nil {
			continue
		}
		known := slices.ContainsFunc(facts.Calls, func(call rules.Call) bool { return call.Target == target && call.Capability == name })
		if known || len(facts.Calls) == mostCalls {
			continue
		}
		refusal, err := s.Connections.Refusal(ctx, caller, target, capability)
		if err != nil {
			return fmt.Errorf("check connection: %w", err)
		}
		facts.Calls = append(facts.Calls, rules.Call{Target: target, Capability: name, Refusal: refusal})
	}
	return nil
}
