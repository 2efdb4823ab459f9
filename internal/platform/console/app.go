package console

import "github.com/ghosty/ghosty/api"

func showApp(v *visit) (err error) {
	var state api.AppState
	if v.app.CanWork {
		if state, err = ask(v, api.GetAppState, v.appRef()); err != nil {
			return err
		}
	}
	return v.render(appPage(v, state))
}
