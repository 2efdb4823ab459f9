package e2e

import (
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/e2e/harness"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

func TestAnAppThatNeedsItsVisitorGoesLiveAndMeetsOnlyRealPeople(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	builder := p.Join("demo", "builder@example.com", store.RoleMember)
	_, err := p.SQL().Exec(`UPDATE people SET name = 'José 李' WHERE email = 'builder@example.com'`)
	harness.Check(t, err)

	// It dies of a request with no identity, and decodes the name as the guide says.
	dir, _ := builder.Deploy("greeter", harness.Files{"app.config.json": `{"name": "greeter"}`, "server.js": "const met = new Set()\n" + harness.NodeServer(`
		met.add(req.headers['x-ghosty-user-email'].split('@')[0] + ':' + Buffer.from(req.headers['x-ghosty-user-name'], 'latin1').toString())
		res.end('[' + [...met] + ']')`)})
	builder.OK(dir, "request", "/").Has(t, "body", "[builder:José 李]")
	builder.OK(dir, "preview", "next")
	builder.OK(dir, "diagnose").Has(t, "verdict", string(api.VerdictHealthy))

	// Strangers would meet the same fault, so it may not go public.
	harness.Write(t, dir, harness.Files{"app.config.json": `{"name": "greeter", "access": "public"}`})
	builder.Fails(api.CodeDeployFailed, dir, "deploy")
}
