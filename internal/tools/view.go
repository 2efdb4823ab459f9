package tools

import (
	"context"

	"github.com/ghosty/ghosty/api"
)

// pictured is a result that comes with a JPEG, which goes beside it as image content.
type pictured interface{ picture() []byte }

type viewedPage struct {
	api.PageView
	jpeg []byte
}

func (p viewedPage) picture() []byte { return p.jpeg }

func viewPage(ctx context.Context, env Env, in api.ViewPageInput) (viewedPage, error) {
	view, err := Call(ctx, env, api.ViewPage, in)
	page := viewedPage{view, view.Screenshot}
	page.Screenshot = nil
	return page, err
}
