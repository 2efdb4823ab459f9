package console

import (
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/web/console/ui"
)

// How often a page looks again: one that is cheap to make or has something under way, and any other.
const (
	refreshPause = 3 * time.Second
	calmPause    = 15 * time.Second
)

// overview is an app at a glance, for those who work on it.
type overview struct {
	// pieces is nil if the page must ask for them.
	pieces  []api.Piece
	deploys []api.Deploy
	charts  []ui.Chart
	// diagnosis is set if the person has just asked for one.
	diagnosis *api.Diagnosed
}

func (o overview) deploying() bool { return len(o.deploys) > 0 && !o.deploys[0].Status.Ended() }

func (o overview) pause() time.Duration {
	switch {
	case o.pieces == nil:
		return 0
	case o.deploying():
		return refreshPause
	default:
		return calmPause
	}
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
	history, err := ask(v, api.ListDeploys, api.ListDeploysInput{AppRef: v.appRef(), Limit: markedDeploys})
	if err != nil {
		return err
	}
	shown := overview{deploys: history.Deploys[:min(len(history.Deploys), 5)], diagnosis: diagnosis}
	// Checking a database opens it in the sandbox, and may have to start PostgreSQL. The page does not wait for that.
	if v.app.Database == "" || v.following() {
		state, err := ask(v, api.GetAppState, v.appRef())
		if err != nil {
			return err
		}
		shown.pieces = state.Pieces
	}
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
