package account

import (
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/web/console/page"
	"github.com/ghosty/ghosty/internal/platform/web/console/ui"
)

func ShowDevices(r *page.Request) error { return renderDevices(r, api.AppToken{}) }

func renderDevices(r *page.Request, made api.AppToken) error {
	list, err := page.Call(r, api.ListDevices, api.None{})
	if err != nil {
		return err
	}
	apps, err := workableApps(*r)
	if err != nil {
		return err
	}
	return r.Render(devicesPage(r, list, apps, made))
}

// workableApps offers the apps that a person may work on, in all their workspaces.
func workableApps(r page.Request) ([]ui.Option, error) {
	var options []ui.Option
	for _, workspace := range r.Account.Workspaces {
		r.Caller.WorkspaceID = workspace.ID
		list, err := page.Call(&r, api.ListApps, api.None{})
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

func RevokeDevice(r *page.Request) error {
	return page.Submit(r, api.RevokeDevice, api.DeviceRef{ID: r.Field("id")}, "Revoked. It stopped working at once.")
}

func RevokeAllDevices(r *page.Request) error {
	return page.Submit(r, api.RevokeAllDevices, api.None{}, "All your devices are signed out, and so is every browser but this one.")
}

func CreateAppToken(r *page.Request) error {
	in := api.CreateAppTokenInput{Name: r.Field("name")}
	r.Caller.WorkspaceID, in.AppID, _ = strings.Cut(r.Field("app"), "/")
	token, err := page.Call(r, api.CreateAppToken, in)
	if err != nil {
		return err
	}
	return renderDevices(r, token)
}
