package routing

import (
	"fmt"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/logs"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/redact"
)

// Unkept names some of the files in which an app with a Dockerfile has put data where nothing keeps it.
type Unkept []string

func (u Unkept) String() string {
	var quoted []string
	for _, name := range u {
		quoted = append(quoted, fmt.Sprintf("%.200q", name))
	}
	return strings.Join(quoted, ", ")
}

// Warning is for an app that still has the files.
func (u Unkept) Warning() api.Warning {
	return api.Warning{
		Code: "DATA_NOT_KEPT", Text: fmt.Sprintf("The app has written %s outside its kept paths. That is lost at the next deploy or restart.", u),
		Next: `If it is data, name its folder in a VOLUME line of the Dockerfile, or under "persist" in app.config.json. If it is not, have the app write it under /tmp.`,
	}
}

// watchUnkept has the runner tell a container's web process of such files.
func (p *webProcess) watchUnkept(spec runner.Spec, redactor *redact.Redactor) {
	if container := spec.Container(); container != nil {
		container.Unkept = func(paths []string) {
			var unkept Unkept
			for _, name := range paths {
				unkept = append(unkept, redactor.String(name))
			}
			if p.unkept.Store(&unkept); len(unkept) > 0 {
				warning := unkept.Warning()
				p.site.sites.Logs.Note(logs.Output(p.Deploy.AppID, p.Deploy.Preview), warning.Text+" "+warning.Next)
			}
		}
	}
}

// HoldsData keeps the app from sleeping, which would lose those files.
func (p *webProcess) HoldsData() bool { return p.unkept.Load() != nil && len(*p.unkept.Load()) > 0 }

// Warnings lists what is wrong with the live app's running process, although it serves.
func (t *Table) Warnings(appID string) []api.Warning {
	if unkept := t.Unkept(appID, ""); len(unkept) > 0 {
		return []api.Warning{unkept.Warning()}
	}
	return nil
}

// Unkept is empty unless the app is awake, and has such files.
func (t *Table) Unkept(appID, preview string) Unkept {
	if site := t.Find(appID, preview); site != nil {
		if instance := site.service.Current(); instance != nil {
			if web, ok := instance.Workload.(*webProcess); ok && web.HoldsData() {
				return *web.unkept.Load()
			}
		}
	}
	return nil
}
