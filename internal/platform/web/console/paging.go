package console

import (
	"strconv"

	"github.com/ghosty/ghosty/internal/platform/web/console/ui"
)

const rowsInAPage = 50

// paged is the part of a list that one page shows.
type paged[T any] struct {
	items []T
	links ui.Pages
}

// pageOf picks the page that the address asks for, of a list that an operation returns whole.
func pageOf[T any](v *visit, all []T, size int) paged[T] {
	last := max((len(all)+size-1)/size, 1)
	number, _ := strconv.Atoi(v.query("page"))
	number = min(max(number, 1), last)
	page := paged[T]{items: all[(number-1)*size : min(number*size, len(all))]}
	page.links.Place = "Page " + strconv.Itoa(number) + " of " + strconv.Itoa(last)
	if number > 1 {
		page.links.Back = ui.Link{Label: "Previous", To: v.with("page", strconv.Itoa(number-1))}
	}
	if number < last {
		page.links.On = ui.Link{Label: "Next", To: v.with("page", strconv.Itoa(number+1))}
	}
	return page
}

// cursorLinks are for a list that its operation pages.
func (v *visit) cursorLinks(first, onward, nextCursor string) (links ui.Pages) {
	if v.query("cursor") != "" {
		links.Back = ui.Link{Label: first, To: v.with("cursor", "")}
	}
	if nextCursor != "" {
		links.On = ui.Link{Label: onward, To: v.with("cursor", nextCursor)}
	}
	return links
}

// with is this page's address with some names of its query set to other values. An empty value drops its name.
func (v *visit) with(pairs ...string) string { return v.below("", pairs...) }

// below is with for a path under this page's.
func (v *visit) below(suffix string, pairs ...string) string {
	query := v.r.URL.Query()
	for i := 0; i < len(pairs); i += 2 {
		if query.Set(pairs[i], pairs[i+1]); pairs[i+1] == "" {
			query.Del(pairs[i])
		}
	}
	if len(query) == 0 {
		return v.r.URL.EscapedPath() + suffix
	}
	return v.r.URL.EscapedPath() + suffix + "?" + query.Encode()
}
