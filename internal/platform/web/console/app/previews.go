package app

import (
	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/web/console/page"
)

func ShowPreviews(r *page.Request) error {
	return page.Show(r, api.ListPreviews, r.AppRef(), previewsPage)
}

func RemovePreview(r *page.Request) error {
	return page.Submit(r, api.RemovePreview, api.PreviewRef{AppRef: r.AppRef(), Name: r.Field("name")}, "The preview is removed.")
}
