package console

import (
	"github.com/ghosty/ghosty/api"
)

func showAppSettings(v *visit) error {
	repository, err := ask(v, api.GetRepository, v.appRef())
	if err != nil {
		return err
	}
	return v.render(appSettingsPage(v, repository))
}

func downloadCode(v *visit) error {
	return download(v, api.DownloadCode, api.DownloadCodeInput{AppRef: v.appRef()}, v.app.Name+".tar.gz")
}

func deleteApp(v *visit) error {
	deleted, err := ask(v, api.DeleteApp, api.DeleteAppInput{AppRef: v.appRef(), Confirmation: v.confirmation()})
	if err != nil {
		return err
	}
	return v.redirectWith(v.workspacePath(), "Deleted "+deleted.App+". "+deleted.Note)
}
