package workspace

import (
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/web/console/page"
)

func ShowDeleted(r *page.Request) error {
	return page.Show(r, api.ListDeletedApps, api.None{}, deletedPage)
}

func Undelete(r *page.Request) error {
	back, err := page.Call(r, api.UndeleteApp, api.UndeleteAppInput{AppRef: api.AppRef{AppID: r.Field("app")}, As: strings.TrimSpace(r.Field("as"))})
	if err != nil {
		return err
	}
	return r.RedirectWithNotice(r.AppPath(back.App), back.App+" is back. "+strings.Join(back.Notes, " "))
}
