package rules

import (
	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/buildplan"
)

// This outranks the rules on variables: setting the one that such an error names would not help.
var _ = register(outside, hostService)

// hostService is an app that looks for a service of the host that it came from.
func hostService(f *Facts) *finding {
	for i, line := range f.report {
		if lack := buildplan.MissingService(line); lack != nil && !f.report.isSource(i) {
			return found(api.VerdictMissingDependency, "%s", lack.Cause).fix("%s", lack.Next).cite(f.quote(line))
		}
	}
	return nil
}
