package console

import (
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/web/console/ui"
)

func showDevices(v *visit) error { return renderDevices(v, api.AppToken{}) }

func renderDevices(v *visit, made api.AppToken) error {
	list, err := ask(v, api.ListDevices, api.None{})
	if err != nil {
		return err
	}
	apps, err := workableApps(*v)
	if err != nil {
		return err
	}
	return v.render(devicesPage(v, list, apps, made))
}

// workableApps offers the apps that a person may work on, in all their workspaces.
func workableApps(v visit) ([]ui.Option, error) {
	var options []ui.Option
	for _, workspace := range v.account.Workspaces {
		v.caller.WorkspaceID = workspace.ID
		list, err := ask(&v, api.ListApps, api.None{})
		if err != nil {
			return nil, err
		}
		for _, app := range list.Apps {
			if app.CanWork {
				options = append(options, ui.Option{Value: workspace.ID + "/" + app.ID, Label: workspace.Name + " / " + app.Name})
			}
		}
	}
	return options, nil
}

func revokeDevice(v *visit) error {
	return act(v, api.RevokeDevice, api.DeviceRef{ID: v.field("id")}, "Revoked. It stopped working at once.")
}

func revokeAllDevices(v *visit) error {
	return act(v, api.RevokeAllDevices, api.None{}, "All your devices are signed out.")
}

func createAppToken(v *visit) error {
	in := api.CreateAppTokenInput{Name: v.field("name")}
	v.caller.WorkspaceID, in.AppID, _ = strings.Cut(v.field("app"), "/")
	token, err := ask(v, api.CreateAppToken, in)
	if err != nil {
		return err
	}
	return renderDevices(v, token)
}
