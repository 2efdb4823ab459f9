package page

import (
	"strconv"

	"github.com/ghosty/ghosty/internal/platform/web/console/ui"
)

const RowsPerPage = 50

// Paged is the part of a list that one page shows.
type Paged[T any] struct {
	Items []T
	Links ui.Pages
}

// Paginate picks the page that the address asks for, of a list that an operation returns whole.
func Paginate[T any](r *Request, all []T, size int) Paged[T] {
	last := max((len(all)+size-1)/size, 1)
	number, _ := strconv.Atoi(r.Query("page"))
	number = min(max(number, 1), last)
	return Paged[T]{all[(number-1)*size : min(number*size, len(all))], r.PageLinks(number, len(all), size)}
}

// PageLinks are for one numbered page of a list. From a page beyond its end, they lead back to the last.
func (r *Request) PageLinks(number, total, size int) (links ui.Pages) {
	last := max((total+size-1)/size, 1)
	links.Position = "Page " + strconv.Itoa(number) + " of " + strconv.Itoa(last)
	if number > 1 {
		links.Previous = ui.Link{Label: "Previous", To: r.URLWith("page", strconv.Itoa(min(number-1, last)))}
	}
	if number < last {
		links.Next = ui.Link{Label: "Next", To: r.URLWith("page", strconv.Itoa(number+1))}
	}
	return links
}

// CursorLinks are for a list that its operation pages.
func (r *Request) CursorLinks(first, onward, nextCursor string) (links ui.Pages) {
	if r.Query("cursor") != "" {
		links.Previous = ui.Link{Label: first, To: r.URLWith("cursor", "")}
	}
	if nextCursor != "" {
		links.Next = ui.Link{Label: onward, To: r.URLWith("cursor", nextCursor)}
	}
	return links
}

// URLWith is this page's address with some names of its query set to other values. An empty value drops its name.
func (r *Request) URLWith(pairs ...string) string { return r.SubURL("", pairs...) }

// SubURL is URLWith for a path under this page's.
func (r *Request) SubURL(suffix string, pairs ...string) string {
	query := r.HTTP.URL.Query()
	for i := 0; i < len(pairs); i += 2 {
		if query.Set(pairs[i], pairs[i+1]); pairs[i+1] == "" {
			query.Del(pairs[i])
		}
	}
	if len(query) == 0 {
		return r.HTTP.URL.EscapedPath() + suffix
	}
	return r.HTTP.URL.EscapedPath() + suffix + "?" + query.Encode()
}
