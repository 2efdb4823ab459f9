package console

import (
	"github.com/ghosty/ghosty/api"
)

func showPreviews(v *visit) error {
	list, err := ask(v, api.ListPreviews, v.appRef())
	if err != nil {
		return err
	}
	return v.render(previewsPage(v, list.Previews))
}

func removePreview(v *visit) error {
	return act(v, api.RemovePreview, api.PreviewRef{AppRef: v.appRef(), Name: v.field("name")}, "The preview is removed.")
}
