package console

import (
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/console/ui"
)

// refreshPause is how often a page of things that change looks again.
const refreshPause = 3 * time.Second

// overview is an app at a glance, for those who work on it.
type overview struct {
	pieces  []api.Piece
	deploys []api.Deploy
	charts  []ui.Chart
	// diagnosis is set if the person has just asked for one.
	diagnosis *api.Diagnosed
}

func showApp(v *visit) error { return renderApp(v, nil) }

func diagnoseApp(v *visit) error {
	diagnosis, err := ask(v, api.DiagnoseApp, api.DiagnoseInput{AppRef: v.appRef()})
	if err != nil {
		return err
	}
	return renderApp(v, &diagnosis)
}

func renderApp(v *visit, diagnosis *api.Diagnosed) error {
	if !v.app.CanWork {
		return v.render(appPage(v, overview{}))
	}
	state, err := ask(v, api.GetAppState, v.appRef())
	if err != nil {
		return err
	}
	history, err := ask(v, api.ListDeploys, api.ListDeploysInput{AppRef: v.appRef(), Limit: markedDeploys})
	if err != nil {
		return err
	}
	shown := overview{pieces: state.Pieces, deploys: history.Deploys[:min(len(history.Deploys), 5)], diagnosis: diagnosis}
	if v.app.Status != api.AppNotDeployed {
		span := chosenSpan(v)
		traffic, err := ask(v, api.GetTraffic, api.TrafficInput{AppRef: v.appRef(), Minutes: span.minutes})
		if err != nil {
			return err
		}
		shown.charts = trafficCharts(traffic.Minutes, span, history.Deploys)
	}
	return v.render(appPage(v, shown))
}
