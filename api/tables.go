package api

// FilterTest is how a Filter compares.
type FilterTest string

const (
	// FilterContains ignores case, and is the one test that works on every column at once.
	FilterContains FilterTest = "contains"
	FilterIs       FilterTest = "is"
	FilterIsNot    FilterTest = "is_not"
	FilterAtLeast  FilterTest = "at_least"
	FilterAtMost   FilterTest = "at_most"
	// FilterEmpty matches NULL and empty text.
	FilterEmpty    FilterTest = "empty"
	FilterNotEmpty FilterTest = "not_empty"
)

// Filter is a condition on a table's rows.
type Filter struct {
	Column string     `json:"column,omitempty" jsonschema:"By default, any column."`
	Test   FilterTest `json:"test" jsonschema:"contains, is, is_not, at_least, at_most, empty or not_empty."`
	Value  string     `json:"value,omitempty"`
}

// TableView picks and orders the rows of a table, with no SQL.
type TableView struct {
	Table      string   `json:"table" audit:"true" jsonschema:"A name from list_tables."`
	Filters    []Filter `json:"filters,omitempty" audit:"true" jsonschema:"A row must pass them all."`
	Sort       string   `json:"sort,omitempty" jsonschema:"A column. By default, the primary key."`
	Descending bool     `json:"descending,omitempty"`
}

// TableInput names a view of a table: in the live data, now or as it was, or in a preview's.
type TableInput struct {
	ListTablesInput
	TableView
}

type ReadTableInput struct {
	TableInput
	Offset int `json:"offset,omitempty" jsonschema:"How many rows to skip."`
	Limit  int `json:"limit,omitempty" jsonschema:"At most this many rows. Default 200, at most 5000."`
}

// TablePage is some of the rows of a TableView.
type TablePage struct {
	Rows
	Matches int64 `json:"matches" jsonschema:"How many rows pass the filters, on all pages."`
}

var (
	ReadTable = define[ReadTableInput, TablePage](Spec{
		Name: "read_table", Summary: "Read a page of a table's rows, filtered and sorted.", Needs: Collaborator, Effect: Read, Audited: true,
	})
	ExportTable = define[TableInput, Download](Spec{
		Name: "export_table", Summary: "Download a table's rows as CSV, filtered and sorted.", Needs: Collaborator, Effect: Read, Audited: true,
	})
)
