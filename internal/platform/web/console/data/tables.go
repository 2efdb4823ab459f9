// Package data has the pages of an app's tables, snapshots and stored files.
package data

import (
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/web/console/page"
	"github.com/ghosty/ghosty/internal/platform/web/console/ui"
)

// tablesView is an app's database, with a page of one table or the answer to a query.
type tablesView struct {
	api.TableList
	table *api.TablePage
	// problem is why the table that was asked for is not shown.
	problem *api.Error
	answer  *api.Rows
}

func dataRef(r *page.Request) api.DataRef { return api.DataRef{AppRef: r.AppRef()} }

// chosenTable reads the address. A filter with nothing to look for is the form's spare row, or one that was cleared.
func chosenTable(r *page.Request) api.TableInput {
	in := api.TableInput{
		ListTablesInput: api.ListTablesInput{DataRef: dataRef(r), At: r.Query("at")},
		TableView:       api.TableView{Table: r.Query("table"), Sort: r.Query("sort"), Descending: r.Query("descending") != ""},
	}
	query := r.HTTP.URL.Query()
	for i := range min(len(query["column"]), len(query["test"]), len(query["value"])) {
		filter := api.Filter{Column: query["column"][i], Test: api.FilterTest(query["test"][i]), Value: strings.TrimSpace(query["value"][i])}
		if filter.Value != "" || filter.Test == api.FilterEmpty || filter.Test == api.FilterNotEmpty {
			in.Filters = append(in.Filters, filter)
		}
	}
	return in
}

func pageNumber(r *page.Request) int {
	number, _ := strconv.ParseInt(r.Query("page"), 10, 32)
	return max(int(number), 1)
}

func ShowTables(r *page.Request) error {
	return renderTables(r, func(view *tablesView) error {
		in := api.ReadTableInput{TableInput: chosenTable(r), Offset: (pageNumber(r) - 1) * page.RowsPerPage, Limit: page.RowsPerPage}
		if in.Table == "" {
			return nil
		}
		table, err := page.Call(r, api.ReadTable, in)
		if api.CodeOf(err) == api.CodeQueryFailed {
			view.problem = err.(*api.Error)
			return nil
		}
		view.table = &table
		return err
	})
}

func RunQuery(r *page.Request) error {
	return renderTables(r, func(view *tablesView) error {
		answer, err := page.Call(r, api.QueryData, api.QueryInput{DataRef: dataRef(r), SQL: r.Field("sql"), At: r.Query("at")})
		view.answer = &answer
		return err
	})
}

// renderTables lists the tables while read gets the rows, since each call starts a process in the app's sandbox.
func renderTables(r *page.Request, read func(*tablesView) error) error {
	var view tablesView
	var both errgroup.Group
	both.Go(func() (err error) {
		view.TableList, err = page.Call(r, api.ListTables, chosenTable(r).ListTablesInput)
		return err
	})
	both.Go(func() error { return read(&view) })
	err := both.Wait()
	if code := api.CodeOf(err); code == api.CodeNoDatabase || code == api.CodeNotDeployed {
		return r.Render(noDataPage(r, "Tables", noDatabase))
	} else if err != nil {
		return err
	}
	return r.Render(tablesPage(r, view))
}

func ExportTable(r *page.Request) error {
	in := chosenTable(r)
	return page.Download(r, api.ExportTable, in, r.App.Name+"-"+in.Table+".csv")
}

// tableURL leads to a table, with no order and no filters.
func tableURL(r *page.Request, table string) string {
	return r.URLWith("table", table, "sort", "", "descending", "", "page", "", "column", "", "test", "", "value", "")
}

// sortURL sorts by a column, or turns the order round if it is sorted by that one.
func sortURL(r *page.Request, column string) string {
	descending := ""
	if view := chosenTable(r); view.Sort == column && !view.Descending {
		descending = "1"
	}
	return r.URLWith("sort", column, "descending", descending, "page", "")
}

func columnChoices(view tablesView, table string) []ui.Option {
	choices := []ui.Option{{Label: "Any column"}}
	if view.table != nil {
		for _, name := range view.table.Columns {
			choices = append(choices, ui.Option{Value: name, Label: name})
		}
		return choices
	}
	for _, listed := range view.Tables {
		for _, column := range listed.Columns {
			if listed.Name == table {
				choices = append(choices, ui.Option{Value: column.Name, Label: column.Name})
			}
		}
	}
	return choices
}

// cellText writes a number in full, where fmt would use an exponent.
func cellText(value any) string {
	if number, ok := value.(float64); ok {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}
